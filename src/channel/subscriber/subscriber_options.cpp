#include "channel/subscriber/subscriber_options.hpp"

namespace cuvis_cuda::impl {
namespace {

int milliseconds_or(uint64_t milliseconds, int otherwise) {
  return milliseconds == 0 ? otherwise
                           : static_cast<int>(std::min<uint64_t>(milliseconds, INT32_MAX));
}

Join join_request_for(const cuvis_cuda_subscriber_options_t& options) {
  if (options.policy != CUVIS_CUDA_POLICY_LATEST && options.policy != CUVIS_CUDA_POLICY_EVERY) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "there is no policy {}", options.policy);
  }
  const uint32_t quota = options.quota == 0 ? kMinQuota : options.quota;
  if (quota < kMinQuota || quota > kMaxQuota) {
    fail(quota > kMaxQuota ? CUVIS_CUDA_ERROR_LIMIT : CUVIS_CUDA_ERROR_ARGUMENT,
         "a quota is {} to {} frames, not {}", kMinQuota, kMaxQuota, grouped(quota));
  }
  const uint32_t window = std::max(options.window, 1U);
  if (const uint64_t needed = uint64_t{quota} * window + kPublisherSlots; needed > kMaxLineSlots) {
    fail(CUVIS_CUDA_ERROR_LIMIT,
         "a quota of {} windows of {} lines needs {} slots, and a channel has up to {}", quota,
         window, needed, kMaxLineSlots);
  }
  return {.policy = static_cast<uint32_t>(options.policy),
          .quota = quota,
          .sleeps = (options.flags & CUVIS_CUDA_SUBSCRIBE_SPIN) == 0 ? 1U : 0U,
          .window = window,
          .step = options.step == 0 ? window : options.step};
}

cuvis_cuda_open_options_t open_options_for(const cuvis_cuda_subscriber_options_t& options) {
  constexpr uint32_t kBothProtections =
      CUVIS_CUDA_SUBSCRIBE_READ_ONLY | CUVIS_CUDA_SUBSCRIBE_WRITABLE;
  require_known_flags(options.flags, kBothProtections | CUVIS_CUDA_SUBSCRIBE_DEVICE_SET |
                                         CUVIS_CUDA_SUBSCRIBE_SPIN | CUVIS_CUDA_SUBSCRIBE_FOLLOW |
                                         CUVIS_CUDA_SUBSCRIBE_PARTIAL |
                                         CUVIS_CUDA_SUBSCRIBE_STREAM_SET);
  if ((options.flags & kBothProtections) == kBothProtections) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "a subscriber cannot be both read-only and writable");
  }
  if (options.device != 0 && (options.flags & CUVIS_CUDA_SUBSCRIBE_DEVICE_SET) == 0) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "device needs its flag, CUVIS_CUDA_SUBSCRIBE_DEVICE_SET");
  }
  cuvis_cuda_open_options_t open_options{.device = options.device};
  if ((options.flags & CUVIS_CUDA_SUBSCRIBE_WRITABLE) == 0)
    open_options.flags |= CUVIS_CUDA_OPEN_READ_ONLY;
  if ((options.flags & CUVIS_CUDA_SUBSCRIBE_DEVICE_SET) != 0)
    open_options.flags |= CUVIS_CUDA_OPEN_DEVICE_SET;
  return open_options;
}

}  // namespace

SubscriberOptions::SubscriberOptions(const cuvis_cuda_subscriber_options_t& given)
    : request(join_request_for(given)),
      opening(open_options_for(given)),
      receiving{.takes_partial = (given.flags & CUVIS_CUDA_SUBSCRIBE_PARTIAL) != 0,
                .follows = (given.flags & CUVIS_CUDA_SUBSCRIBE_FOLLOW) != 0},
      timeout_ms(milliseconds_or(given.timeout_ms, kDefaultTimeoutMs)),
      wait_ms(milliseconds_or(given.wait_ms, CUVIS_CUDA_WAIT_FOREVER)) {
  if (given.stream != nullptr || (given.flags & CUVIS_CUDA_SUBSCRIBE_STREAM_SET) != 0) {
    receiving.stream = static_cast<CUstream>(given.stream);
  }
}

}  // namespace cuvis_cuda::impl
