#pragma once

#include <optional>

#include "channel/protocol/control_blocks.hpp"

namespace cuvis_cuda::impl {

// A subscriber's read position in a channel. It finds the next frame in the publisher's control
// block, and protects it from being overwritten by storing a hold in the subscriber's.
class FrameCursor {
 public:
  // A frame that take() has secured.
  struct Frame {
    uint32_t slot;
    cuvis_cuda_frame_info_t info;
  };

  FrameCursor(ControlBlockView control_block, SubscriberControlBlock& own_block,
              bool wants_every_frame, uint64_t taken);

  // Returns the sequence number of the next complete frame to receive, or 0 if there is none. Once
  // the channel has ended, incomplete frames are skipped.
  uint64_t next_due(bool has_ended);
  // The newest published sequence number that next_due() has seen.
  uint64_t newest() const { return newest_; }
  bool is_empty() const { return newest_ == taken_; }

  // Holds the frame in entry `hold`. Returns nullopt if the publisher may have reclaimed it in the
  // meantime, because a newer one is complete.
  std::optional<Frame> take(uint64_t sequence, size_t hold);
  void release(size_t hold) const;

 private:
  uint64_t scan(bool has_ended);
  bool is_complete(uint64_t sequence) const;

  ControlBlockView control_block_;
  SubscriberControlBlock& own_block_;
  bool wants_every_frame_;
  uint64_t taken_;
  uint64_t newest_;
};

}  // namespace cuvis_cuda::impl
