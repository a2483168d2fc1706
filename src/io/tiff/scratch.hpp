#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace cuvis_cuda::impl::tiff {

// Bytes that are allocated without being cleared, and kept for the next use.
class Scratch {
 public:
  std::span<std::byte> of_size(uint64_t size) {
    if (size > capacity_) {
      bytes_.reset();
      capacity_ = 0;
      bytes_.reset(static_cast<std::byte*>(::operator new(size)));
      capacity_ = size;
    }
    return {bytes_.get(), size};
  }

 private:
  struct Free {
    void operator()(std::byte* bytes) const { ::operator delete(bytes); }
  };
  std::unique_ptr<std::byte, Free> bytes_;
  uint64_t capacity_ = 0;
};

}  // namespace cuvis_cuda::impl::tiff
