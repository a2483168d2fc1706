/**
 * @file
 * What all owners of a handle have in common.
 */
#pragma once

#include <utility>

#include "error.hpp"

namespace cuvis_cuda {

/**
 * Owns one handle, and frees it with @p Free when it is destroyed or assigned to. It can be moved
 * but not copied. An owner that is default-constructed or moved from is empty.
 */
template <class Self, CUVIS_STATUS (*Free)(CUVIS_HANDLE*)>
class Owner {
 public:
  /** Takes over a handle from the C interface. */
  static Self adopt(CUVIS_HANDLE handle) noexcept {
    Self owner;
    static_cast<Owner&>(owner).handle_ = handle;
    return owner;
  }

  /** The handle, which stays owned; 0 if empty. */
  CUVIS_HANDLE get() const noexcept { return handle_; }
  /** Gives the handle up to the caller, who frees it. */
  [[nodiscard]] CUVIS_HANDLE release() noexcept { return std::exchange(handle_, 0); }
  /** Frees the handle now. Unlike the destructor it reports a failure; either way it ends empty. */
  void reset() {
    if (CUVIS_HANDLE handle = release(); handle != 0) check(Free(&handle));
  }
  /** Whether it holds a handle. */
  explicit operator bool() const noexcept { return handle_ != 0; }

  /// @cond
  // NOLINTBEGIN(bugprone-crtp-constructor-accessibility): `Buffer{}` calls them from outside
  Owner() noexcept = default;
  Owner(Owner&& other) noexcept : handle_(other.release()) {}
  // NOLINTEND(bugprone-crtp-constructor-accessibility)
  Owner& operator=(Owner&& other) noexcept {
    Owner former(std::move(other));
    std::swap(handle_, former.handle_);
    return *this;
  }
  ~Owner() {
    if (handle_ != 0) Free(&handle_);
  }
  /// @endcond

 private:
  CUVIS_HANDLE handle_ = 0;
};

}  // namespace cuvis_cuda
