#pragma once

#include <cstdint>
#include <string_view>

#include "base/bytes.hpp"
#include "base/immovable.hpp"
#include "os/file_descriptor.hpp"

namespace cuvis_cuda::impl {

uint64_t page_size();
uint64_t total_host_memory();
uint64_t free_host_memory();

// An anonymous file whose length is sealed, so that no peer can make a mapping of it fault.
FileDescriptor create_shared_memory(uint64_t size);
FileDescriptor create_shared_memory(std::string_view contents);

class SharedMapping : Immovable {
 public:
  // Refuses a file that is shorter than the mapping, or could become so.
  SharedMapping(const FileDescriptor& memory, uint64_t size, bool writable);
  ~SharedMapping();

  std::byte* data() const { return data_; }

 private:
  std::byte* data_ = nullptr;
  uint64_t size_;
};

}  // namespace cuvis_cuda::impl
