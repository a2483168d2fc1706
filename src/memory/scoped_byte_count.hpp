#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace cuvis_cuda::impl {

// Counts some bytes in a total while it lives.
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
