#pragma once

#include <cstddef>
#include <cstdint>

#include "base/immovable.hpp"
#include "os/file_descriptor.hpp"

namespace cuvis_cuda::impl {

// Whole pages of anonymous memory. The child of a fork gets its own copy, as with malloc.
class PrivateMapping : Immovable {
 public:
  explicit PrivateMapping(uint64_t size);
  ~PrivateMapping();

  std::byte* data() const { return data_; }
  uint64_t size() const { return size_; }

 private:
  std::byte* data_ = nullptr;
  uint64_t size_;
};

// While it lives, a thread that writes to the mapping sleeps; readers go on. It uses userfaultfd,
// since the library may install no signal handler.
class WritersPaused {
 public:
  explicit WritersPaused(const PrivateMapping& mapping);

  // False where the kernel has no userfaultfd, or a sandbox forbids it.
  bool is_in_force() const { return static_cast<bool>(faults_); }

 private:
  FileDescriptor faults_;
};

// A second view of some pages, which outlasts their mapping. A pipe holds the pages themselves, so
// a read also sees what was written after they were pinned.
class PagePin {
 public:
  PagePin();

  // Returns how many of the bytes it has pinned: 0 where a sandbox forbids vmsplice.
  uint64_t pin(std::byte* start, uint64_t size);
  // Reads all the pinned bytes, and unpins them.
  void read(std::byte* target, uint64_t size);

 private:
  FileDescriptor read_end_;
  FileDescriptor write_end_;
};

// While it lives, the child of a fork finds a private copy in place of these shared pages. The copy
// is made during the fork, so this is for the little memory that cannot be private itself.
class CopiedOnFork : Immovable {
 public:
  CopiedOnFork(std::byte* start, uint64_t size);
  ~CopiedOnFork();

 private:
  std::byte* start_;
};

}  // namespace cuvis_cuda::impl
