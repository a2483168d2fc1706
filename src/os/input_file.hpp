#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "os/file_descriptor.hpp"

namespace cuvis_cuda::impl {

// A regular file that many threads may read at once.
class InputFile {
 public:
  explicit InputFile(const std::string& path);
  InputFile(FileDescriptor descriptor, std::string name);

  uint64_t size() const { return size_; }
  // Fills all of the target, or throws.
  void read(uint64_t offset, std::span<std::byte> target) const;
  // Refuses a file longer than the limit before reading it.
  std::string read_all(uint64_t limit) const;

 private:
  FileDescriptor descriptor_;
  std::string name_;
  uint64_t size_ = 0;
};

}  // namespace cuvis_cuda::impl
