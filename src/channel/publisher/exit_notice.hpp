#pragma once

#include <memory>

#include "channel/publisher/control_block.hpp"

namespace cuvis_cuda::impl {

// If the process exits normally while the board lives, this tells its subscribers so. They could
// not otherwise tell a publisher that was never freed from one that crashed.
void give_notice_at_exit(const std::shared_ptr<const PublisherControlBlock>& control_block);

}  // namespace cuvis_cuda::impl
