#pragma once

#include <deque>
#include <span>
#include <vector>

#include "channel/publisher/channel_state.hpp"

namespace cuvis_cuda::impl {

// The slots of a line channel: a ring buffer in which each line follows the one before, so that a
// window of them is one image. Lines that subscribers still hold are passed over.
//
// A position counts the bytes along the ring since the channel began, and never wraps.
class LineRing : public ChannelState {
 public:
  // Chooses the ring's size for a backend.
  static SlotLayout layout_for(const FrameFormat& format, uint32_t slots, const Backend& backend,
                               Gpu* gpu);

  explicit LineRing(const ChannelSetup& setup);

  // A line that starts near the end of the ring is contiguous from this address too.
  Address address_at(uint64_t position) const {
    return memory_->range().start + position % layout().bytes;
  }
  uint64_t next_index() const { return control_block().header().published + 1; }
  // The most lines for which find_room() is sure to find room once the subscribers have caught up.
  uint64_t largest_block();

  // Finds the positions for up to `count` next lines, and gives up the old lines there. One thread
  // at a time may find room and commit it.
  void find_room(uint64_t count, std::vector<uint64_t>& positions);
  // Publishes lines at the first of the positions that were found. They are the lines of the
  // options' block from `first_line` on.
  void commit(std::span<const uint64_t> positions, const cuvis_cuda_publish_options_t& options,
              uint64_t first_line);
  // Counts lines that had no room as lost.
  void drop(uint64_t lines);

  bool has_incomplete_frames() override { return control_block().awaits_gpu(); }
  void fence_contexts() const { memory_->fence_contexts(); }

 private:
  // A line that is in the ring.
  struct Occupant {
    uint64_t index;
    uint64_t next_lap;  // the position at which the ring comes round to it again
  };
  enum class Verdict : uint8_t { kOverwrite, kPassOver, kWait };
  class Search;

  uint64_t newest_complete() override {
    return index_reached(control_block().header().completed, published());
  }
  void occupy(uint64_t position);

  std::shared_ptr<Storage> memory_;
  std::deque<Occupant> occupants_;  // in the order in which the ring comes round to them
  uint64_t cursor_ = 0;             // the position after the newest line
  uint64_t run_start_ = 1;
};

}  // namespace cuvis_cuda::impl
