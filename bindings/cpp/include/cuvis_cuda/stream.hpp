/**
 * @file
 * Streams. A `void* stream` is Stream::get(), any `CUstream` or `cudaStream_t` of the primary
 * context, or `nullptr` for the default stream.
 */
#pragma once

#include <utility>

#include "device.hpp"

namespace cuvis_cuda {

/** Waits for the work on any stream of @p device, and throws a failure of that work. */
inline void synchronize(int device, void* stream = nullptr) {
  check(cuvis_cuda_stream_synchronize(device, stream));
}

/** Waits for this process's work on all streams of @p device. */
inline void synchronize_all(int device) { check(cuvis_cuda_stream_synchronize_all(device)); }

/** Orders later work on @p stream after all that this process has enqueued on @p device. */
inline void follow_all(int device, void* stream) {
  check(cuvis_cuda_stream_follow_all(device, stream));
}

/** Owns a stream that does not wait for the default stream. Its work outlives it. */
class Stream {
 public:
  /** Creates a stream on a device. */
  explicit Stream(int device) : device_(device) {
    check(cuvis_cuda_stream_create(device, &stream_));
  }

  /** Takes over a stream from cuvis_cuda_stream_create(). */
  static Stream adopt(int device, void* stream) noexcept { return {device, stream}; }

  /** The stream, which stays owned; `nullptr` on the host device, and after a move. */
  void* get() const noexcept { return stream_; }
  /** Gives the stream up to the caller, who frees it. */
  [[nodiscard]] void* release() noexcept { return std::exchange(stream_, nullptr); }
  /** The device that it was created on. */
  int device() const noexcept { return device_; }
  /** Waits for its work, and throws a failure of that work. */
  void synchronize() const { cuvis_cuda::synchronize(device_, stream_); }

  /// @cond
  Stream(Stream&& other) noexcept : device_(other.device_), stream_(other.release()) {}
  Stream& operator=(Stream&& other) noexcept {
    Stream former(std::move(other));
    std::swap(device_, former.device_);
    std::swap(stream_, former.stream_);
    return *this;
  }
  ~Stream() {
    if (stream_ != nullptr) cuvis_cuda_stream_free(&stream_);
  }
  /// @endcond

 private:
  Stream(int device, void* stream) : device_(device), stream_(stream) {}

  int device_;
  void* stream_ = nullptr;
};

}  // namespace cuvis_cuda
