#pragma once

#include <cstddef>
#include <cstdint>

#include "base/immovable.hpp"
#include "os/file_descriptor.hpp"

namespace cuvis_cuda::impl {

// An owning wrapper for a mapping of a part of a memfd, which continues at the file's start where
// it passes the file's end.
class RingMapping : Immovable {
 public:
  enum class Access : uint8_t { kRead, kWrite, kCopyOnWrite };
  struct Part {
    uint64_t offset;
    uint64_t size;
  };

  // The file's size and the part's offset must be multiples of the page size.
  RingMapping(const FileDescriptor& memory, uint64_t file_size, Part part, Access access);
  ~RingMapping();

  std::byte* data() const { return data_; }
  uint64_t size() const { return size_; }

 private:
  std::byte* data_ = nullptr;
  uint64_t size_;
};

}  // namespace cuvis_cuda::impl
