#pragma once

#include <cstdint>
#include <functional>
#include <shared_mutex>
#include <string>
#include <utility>

namespace cuvis_cuda::impl {

// Holds off fork() from before a descriptor is made until it has an owner.
using ForkBarrier = std::shared_lock<std::shared_mutex>;
ForkBarrier hold_off_forks();

// Owns a descriptor that no other program inherits: exec closes it, and so does the child of a
// fork, which would otherwise keep the parent's leases and memory alive.
class FileDescriptor {
 public:
  FileDescriptor() = default;
  // A negative number gives an empty owner and leaves errno alone.
  FileDescriptor(int number, const ForkBarrier& held);
  FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor();

  // Owns what a call returns that does not block for long.
  template <class Create>
  static FileDescriptor from(Create create) {
    const auto barrier = hold_off_forks();
    return {create(), barrier};
  }

  // Opens a path close-on-exec. On failure the result is empty and errno is set.
  static FileDescriptor open(const std::string& path, int flags, unsigned mode = 0);
  static FileDescriptor duplicate(int number);
  // Needs the right to trace that process.
  static FileDescriptor take_from_process(uint64_t pid, int number);

  // For a call that keeps a copy of the descriptor and forgets to close it on exec.
  void lend(const std::function<void(int)>& borrower) const;

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

// As `ulimit -n` gives it.
int64_t descriptor_limit();
bool are_descriptors_running_out();

}  // namespace cuvis_cuda::impl
