#pragma once

#include <memory>

#include "channel/publisher/channel_state.hpp"

namespace cuvis_cuda::impl {

// Sets the control block's `exiting` flag if the process exits normally while the channel is open.
// Without it, subscribers could not tell a publisher that was never freed from one that crashed.
void give_notice_at_exit(const std::shared_ptr<const ChannelState>& channel);

}  // namespace cuvis_cuda::impl
