#pragma once

#include <cstdint>
#include <functional>
#include <shared_mutex>
#include <string>
#include <utility>

namespace cuvis_cuda::impl {

// A lock that makes fork() wait. Hold it from before a descriptor is created until a FileDescriptor
// owns it, so that no child inherits a descriptor that it would not close.
using ForkBarrier = std::shared_lock<std::shared_mutex>;
ForkBarrier block_forks();

// An owning wrapper for a file descriptor. The descriptor is closed on exec and also in a forked
// child, which would otherwise keep the parent's leases and memory alive.
class FileDescriptor {
 public:
  FileDescriptor() = default;
  // A negative `fd` gives an empty object and leaves errno unchanged.
  FileDescriptor(int fd, const ForkBarrier& held);
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~FileDescriptor();

  // Takes ownership of the descriptor that `create` returns. Forks wait meanwhile, so `create` must
  // not block for long.
  template <class Create>
  static FileDescriptor from(Create create) {
    const auto barrier = block_forks();
    return {create(), barrier};
  }

  // Opens a path close-on-exec. On failure the result is empty and errno is set.
  static FileDescriptor open(const std::string& path, int flags, unsigned mode = 0);
  static FileDescriptor duplicate(int fd);
  // Duplicates another process's descriptor with pidfd_getfd, which needs permission to ptrace it.
  static FileDescriptor take_from_process(uint64_t pid, int fd);

  // Passes the descriptor to a driver call that duplicates it without close-on-exec, and then sets
  // that flag on the duplicate.
  void lend(const std::function<void(int)>& borrower) const;

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// The soft limit on open files, as `ulimit -n` shows it.
int64_t descriptor_limit();
bool are_descriptors_running_out();

}  // namespace cuvis_cuda::impl
