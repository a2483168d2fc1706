#pragma once

#include "channel/subscriber/subscriber.hpp"
#include "convert/cpu/cpu_kernel.hpp"

namespace cuvis_cuda::impl {

// Receives frames and averages them, as cuvis_cuda_subscriber_receive_mean() describes.
std::shared_ptr<Buffer> receive_mean(Subscriber& subscriber, uint64_t count, int timeout_ms,
                                     const ProgressCallback& progress);

}  // namespace cuvis_cuda::impl
