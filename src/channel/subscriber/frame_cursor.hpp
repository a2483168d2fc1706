#pragma once

#include <optional>

#include "channel/protocol/control_blocks.hpp"

namespace cuvis_cuda::impl {

// Finds a subscriber's next frame on the publisher's page, and holds it through its own.
class FrameCursor {
 public:
  struct Frame {
    uint32_t slot;
    cuvis_cuda_frame_info_t info;
  };

  FrameCursor(ControlBlockView control_block, SubscriberControlBlock& page, bool wants_every_frame,
              uint64_t taken);

  // The complete frame that is due, or 0. Once the channel has ended, incomplete ones are skipped.
  uint64_t next_due(bool has_ended);
  // As far as next_due() has seen.
  uint64_t newest() const { return newest_; }
  bool is_empty() const { return newest_ == taken_; }

  // Nothing if the publisher has meanwhile given the frame up for a newer one.
  std::optional<Frame> take(uint64_t sequence, size_t hold);
  void release(size_t hold) const;

 private:
  uint64_t scan(bool has_ended);
  bool is_complete(uint64_t sequence) const;

  ControlBlockView control_block_;
  SubscriberControlBlock& page_;
  bool wants_every_frame_;
  uint64_t taken_;
  uint64_t newest_;
};

}  // namespace cuvis_cuda::impl
