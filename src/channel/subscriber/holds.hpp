#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "channel/protocol/control_blocks.hpp"
#include "channel/protocol/frame_format.hpp"

namespace cuvis_cuda::impl {

// What a line of a window carries beside its pixels.
struct LineLabel {
  uint64_t timestamp_ns;
  uint64_t published_ns;
  uint64_t user_size;
  const void* user_data;
};

// A received frame or window. It is reserved while a receive waits for its frames, live while the
// caller has it, and busy from its free until the GPU's fences have passed. While it is live, only
// its `state` changes.
struct Hold {
  enum class State : uint8_t { kFree, kReserved, kLive, kBusy };
  // A window's own pixels and labels, where its lines are not contiguous in the ring.
  struct Copy {
    struct alignas(kCacheLine) UserData : std::array<std::byte, CUVIS_CUDA_FRAME_MAX_USER_DATA> {};

    std::unique_ptr<Storage> storage;
    std::vector<LineLabel> labels;
    std::vector<UserData> user_data;
  };

  uint32_t entry = 0;  // of the control block's `holds`
  State state = State::kFree;
  uint64_t free = 0;  // which of the frees made it busy, from 1
  IndexRange frames;  // that it keeps the publisher from overwriting; none once they are copied
  // Each hold has its own view of the slots, since fences and leases belong to a Storage.
  std::unique_ptr<Storage> storage;
  std::unique_ptr<Copy> copy;
  cuvis_cuda_frame_info_t info{};
  uint64_t offset = 0;
  // Of its images, unless they are the channel's own.
  std::vector<FrameFormat::Description> descriptions;
};

// The frames that a subscriber holds, as it knows them and as its control block tells them to the
// publisher. It is not thread-safe.
class Holds : Immovable {
 public:
  // The frames are fenced on `stream` alone, if there is one.
  Holds(SubscriberControlBlock& own_block, const std::atomic<uint32_t>& allowance,
        std::shared_ptr<Storage> slots, std::optional<CUstream> stream);

  uint32_t live() const { return live_; }
  // The number of holds that have been marked as busy so far.
  uint64_t frees() const { return frees_; }
  bool has_busy_before(uint64_t free) const;
  // Whether the allowance has room for these frames, once the holds that the GPU is done with are
  // released.
  bool make_room_for(IndexRange frames);
  // For a publisher that has ended, and so will never raise the allowance.
  void allow_at_least(uint32_t slots) { least_allowance_ = slots; }

  // Returns null if the control block has no entry left.
  Hold* reserve();
  void unreserve(Hold& hold) { clear(hold); }
  // Makes a reserved hold live, on these frames. Fails if the allowance has just been lowered.
  bool take(Hold& hold, IndexRange frames);
  // Undoes take(), before any GPU work can be using the frames.
  void put_back(Hold& hold);
  // Reads what take() needs, so that it is in this core's cache.
  void warm_cache() const { std::ignore = allowance_.load(std::memory_order_relaxed); }
  // Lets the publisher reuse the lines of a window that has been copied.
  void mark_copied(Hold& hold);
  void mark_busy(Hold& hold);
  // Releases the busy holds whose fences have passed, oldest first. Fences mostly pass in order, so
  // it gives up after `patience` that have not.
  void release_idle(size_t patience);

  // Returns the memory of released copies. The caller drops it once it holds no lock.
  std::vector<std::unique_ptr<Hold::Copy>> take_discarded() {
    return std::exchange(discarded_, {});
  }

 private:
  bool has_room_for(IndexRange frames) const;
  Hold& add_entry();
  void release_frames(Hold& hold);
  void clear(Hold& hold);

  SubscriberControlBlock& own_block_;
  const std::atomic<uint32_t>& allowance_;
  std::shared_ptr<Storage> slots_;
  std::optional<CUstream> stream_;
  std::vector<std::unique_ptr<Hold>> all_;  // by entry
  std::vector<Hold*> in_use_;               // oldest first
  std::vector<std::unique_ptr<Hold::Copy>> discarded_;
  uint32_t least_allowance_ = 0;
  uint32_t entries_used_ = 0;
  uint32_t live_ = 0;
  uint64_t frees_ = 0;
  uint64_t frames_held_ = 0;  // counts a line once for each window that it is in
  uint64_t lines_copied_ = 0;
};

}  // namespace cuvis_cuda::impl
