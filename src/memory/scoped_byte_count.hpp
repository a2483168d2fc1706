#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace cuvis_cuda::impl {

// A scope guard that adds a number of bytes to a counter, and subtracts it again when destroyed.
class ScopedByteCount {
 public:
  ScopedByteCount() = default;
  ScopedByteCount(std::atomic<uint64_t>& total, uint64_t bytes) : total_(&total), bytes_(bytes) {
    total += bytes;
  }
  ScopedByteCount(ScopedByteCount&& other) noexcept
      : total_(std::exchange(other.total_, nullptr)), bytes_(other.bytes_) {}
  ScopedByteCount& operator=(ScopedByteCount&& other) noexcept {
    std::swap(total_, other.total_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~ScopedByteCount() {
    if (total_ != nullptr) *total_ -= bytes_;
  }

 private:
  std::atomic<uint64_t>* total_ = nullptr;
  uint64_t bytes_ = 0;
};

}  // namespace cuvis_cuda::impl
