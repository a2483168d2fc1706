#pragma once

#include <new>
#include <utility>

#include "cuda/gpu.hpp"

namespace cuvis_cuda::impl {

// Owns what the driver hands out, and gives it back with one call in its context.
template <class Handle, auto Release>
class Owned {
 public:
  explicit Owned(CUcontext context) : context_(context) {}
  Owned(Owned&& other) noexcept
      : context_(other.context_), handle_(std::exchange(other.handle_, Handle{})) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(context_, other.context_);
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owned() {
    if (handle_ == Handle{}) return;
    const ContextGuard guard(context_, std::nothrow);
    (driver().*Release).attempt(handle_);
  }

  Handle get() const { return handle_; }
  Handle* out() { return &handle_; }
  CUcontext context() const { return context_; }

 private:
  CUcontext context_;
  Handle handle_{};
};

}  // namespace cuvis_cuda::impl
