#pragma once

#include "channel/subscriber/subscription.hpp"

namespace cuvis_cuda::impl {

// A subscriber's options from the C API, checked and sorted by who needs them.
struct SubscriberOptions {
  explicit SubscriberOptions(const cuvis_cuda_subscriber_options_t& given);

  Join request;
  cuvis_cuda_open_options_t opening;
  ReceiveOptions receiving;
  int timeout_ms;  // for a publisher that is already there to answer
  int wait_ms;     // for a publisher to come; negative for no limit
};

}  // namespace cuvis_cuda::impl
