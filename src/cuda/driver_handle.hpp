#pragma once

#include <new>
#include <utility>

#include "cuda/gpu.hpp"

namespace cuvis_cuda::impl {

// An owning wrapper for a driver handle, which calls `Release` on it with its context current.
template <class Handle, auto Release>
class DriverHandle {
 public:
  explicit DriverHandle(CUcontext context) : context_(context) {}
  DriverHandle(DriverHandle&& other) noexcept
      : context_(other.context_), handle_(std::exchange(other.handle_, Handle{})) {}
  DriverHandle& operator=(DriverHandle&& other) noexcept {
    std::swap(context_, other.context_);
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~DriverHandle() {
    if (handle_ == Handle{}) return;
    const ContextGuard guard(context_, std::nothrow);
    (driver().*Release).attempt(handle_);
  }

  Handle get() const { return handle_; }
  // Where a driver call stores the handle that it creates.
  Handle* out() { return &handle_; }
  CUcontext context() const { return context_; }

 private:
  CUcontext context_;
  Handle handle_{};
};

}  // namespace cuvis_cuda::impl
