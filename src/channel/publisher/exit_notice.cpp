#include "channel/publisher/exit_notice.hpp"

#include <mutex>
#include <vector>

#include "channel/protocol/waiting.hpp"
#include "os/process.hpp"

namespace cuvis_cuda::impl {
namespace {

struct LiveBoards {
  std::mutex mutex;
  std::vector<std::weak_ptr<const Board>> boards;
};

// Runs after the program's exit handlers and destructors, which may still publish. It calls no
// driver, which may have shut down, and takes no lock that a publishing thread could hold.
[[gnu::destructor]] void give_notice() {
  auto& live = per_process<LiveBoards>();
  const std::lock_guard lock(live.mutex);
  const Deadline deadline = Clock::now() + kLongestWaitForLastFrames;
  for (const auto& weak : live.boards) {
    const auto board = weak.lock();
    if (!board || board->head().closed != 0) continue;
    board->head().exiting = 1;
    // The frames that the GPU has yet to complete would go with the process.
    for (uint32_t index = 0; index < board->slots(); ++index) {
      for (Backoff backoff; board->awaits_gpu(board->record(index)) && backoff.pause(deadline);) {
      }
    }
  }
}

}  // namespace

void give_notice_at_exit(const std::shared_ptr<const Board>& board) {
  auto& live = per_process<LiveBoards>();
  const std::lock_guard lock(live.mutex);
  std::erase_if(live.boards, [](const auto& weak) { return weak.expired(); });
  live.boards.push_back(board);
}

}  // namespace cuvis_cuda::impl
