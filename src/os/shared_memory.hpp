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
// The same, but once its maker has mapped it, all further mappings can be made read-only.
FileDescriptor create_memory_for_one_writer(uint64_t size);
void forbid_further_writers(const FileDescriptor& memory);

// Maps the pages for writing in one call, which is faster than a fault for each.
void populate(std::byte* start, uint64_t size);

class SharedMapping : Immovable {
 public:
  // Refuses a file that is shorter than the mapping, or could become so.
  SharedMapping(const FileDescriptor& memory, uint64_t size, bool writable);
  ~SharedMapping();

  std::byte* data() const { return data_; }
  // Replaces the mapping at `target` with this one, in one step for other threads. The owner of
  // that range then unmaps it.
  void move_over(std::byte* target);
  // The same for a part of both ranges. This mapping stays as it is.
  void map_part_over(std::byte* target, uint64_t offset, uint64_t size) const;

 private:
  std::byte* data_ = nullptr;
  uint64_t size_;
};

}  // namespace cuvis_cuda::impl
