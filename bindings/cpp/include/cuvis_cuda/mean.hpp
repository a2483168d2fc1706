/**
 * @file
 * References that are taken from a running camera: the mean of a channel's next frames.
 */
#pragma once

#include <cstdint>

#include "channel.hpp"
#include "measurement.hpp"

namespace cuvis_cuda {

/**
 * The mean of the next @p count frames, or of all lines of as many windows; see
 * cuvis_cuda_subscriber_receive_mean(). The timeout holds for each frame.
 */
inline Buffer receive_mean(const Subscriber& subscriber, uint64_t count, Timeout timeout = {},
                           const ProgressCallback& progress = {}) {
  struct Listener {
    cuvis_cuda_progress_callback_t progress;
    void* progress_user;
  };
  Buffer mean;
  detail::with_progress(Listener{}, progress, [&](const Listener& listener) {
    CUVIS_CUDA_MEM image = 0;
    const CUVIS_STATUS status = cuvis_cuda_subscriber_receive_mean(
        subscriber.get(), count, detail::milliseconds_in(timeout), listener.progress,
        listener.progress_user, &image);
    mean = Buffer::adopt(image);
    return status;
  });
  return mean;
}

}  // namespace cuvis_cuda
