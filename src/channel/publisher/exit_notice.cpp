#include "channel/publisher/exit_notice.hpp"

#include <mutex>
#include <vector>

#include "channel/protocol/waiting.hpp"
#include "os/process.hpp"

namespace cuvis_cuda::impl {
namespace {

// The control blocks of this process's publishers.
struct LiveControlBlocks {
  std::mutex mutex;
  std::vector<std::weak_ptr<const PublisherControlBlock>> control_blocks;
};

// Runs after the program's exit handlers and destructors, which may still publish. It does not call
// the driver, which may have shut down, and takes no lock that a publishing thread could hold.
[[gnu::destructor]] void give_notice() {
  auto& live = per_process<LiveControlBlocks>();
  const std::lock_guard lock(live.mutex);
  const Deadline deadline = Clock::now() + kMaxWaitForLastFrames;
  for (const auto& weak : live.control_blocks) {
    const auto control_block = weak.lock();
    if (!control_block || control_block->header().closed != 0) continue;
    control_block->header().exiting = 1;
    // Wait for frames that the GPU is still writing, which would be lost when the process ends.
    for (uint32_t index = 0; index < control_block->slots(); ++index) {
      for (Backoff backoff; control_block->awaits_gpu(control_block->frame_header(index)) &&
                            backoff.pause(deadline);) {
      }
    }
  }
}

}  // namespace

void give_notice_at_exit(const std::shared_ptr<const PublisherControlBlock>& control_block) {
  auto& live = per_process<LiveControlBlocks>();
  const std::lock_guard lock(live.mutex);
  std::erase_if(live.control_blocks, [](const auto& weak) { return weak.expired(); });
  live.control_blocks.push_back(control_block);
}

}  // namespace cuvis_cuda::impl
