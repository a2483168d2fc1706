#pragma once

#include <memory>

#include "channel/publisher/control_block.hpp"

namespace cuvis_cuda::impl {

// Sets the control block's `exiting` flag if the process exits normally while the channel is open.
// Without it, subscribers could not tell a publisher that was never freed from one that crashed.
void give_notice_at_exit(const std::shared_ptr<const PublisherControlBlock>& control_block);

}  // namespace cuvis_cuda::impl
