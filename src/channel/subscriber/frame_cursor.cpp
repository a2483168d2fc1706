#include "channel/subscriber/frame_cursor.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace cuvis_cuda::impl {

FrameCursor::FrameCursor(ControlBlockView control_block, SubscriberControlBlock& own_block,
                         bool wants_every_frame, uint64_t taken)
    : control_block_(control_block),
      own_block_(own_block),
      wants_every_frame_(wants_every_frame),
      taken_(taken),
      newest_(taken) {}

// A header with an invalid slot counts as complete, so that take() reports the error.
bool FrameCursor::is_complete(uint64_t sequence) const {
  const FrameHeader& header = control_block_.frame_header(sequence);
  if (header.sequence != sequence) return false;
  const uint32_t slot = header.slot;
  return header.complete != 0 || slot >= control_block_.slots() ||
         control_block_.slot_metadata(slot).written != 0;
}

// A frame whose header the publisher reuses during the scan looks incomplete. `reclaim_before` then
// shows that a newer frame is complete, so scan again. The retries are limited in case that value
// is corrupt.
uint64_t FrameCursor::next_due(bool has_ended) {
  constexpr unsigned kMaxScans = 8;
  uint64_t due = scan(has_ended);
  for (unsigned scans = 1;
       due == 0 && scans < kMaxScans && control_block_.header().reclaim_before > taken_; ++scans) {
    due = scan(has_ended);
  }
  return due;
}

uint64_t FrameCursor::scan(bool has_ended) {
  // A header that has been reused holds a sequence number at least a whole lap of the ring ahead,
  // so one lap of steps reaches the newest frame.
  for (uint32_t steps = 0; steps <= control_block_.slots(); ++steps) {
    const uint64_t found = control_block_.frame_header(newest_ + 1).sequence;
    if (found <= newest_) break;
    newest_ = found;
  }
  const uint64_t waiting = std::min<uint64_t>(newest_ - taken_, control_block_.slots());
  for (uint64_t index = 0; index < waiting; ++index) {
    const uint64_t sequence = wants_every_frame_ ? taken_ + 1 + index : newest_ - index;
    if (is_complete(sequence)) return sequence;
    if (wants_every_frame_ && !has_ended) break;
  }
  return 0;
}

std::optional<FrameCursor::Frame> FrameCursor::take(uint64_t sequence, size_t hold) {
  const FrameHeader& header = control_block_.frame_header(sequence);
  Frame frame{header.slot,
              {.sequence = sequence,
               .missed = sequence - taken_ - 1,
               .timestamp_ns = header.timestamp_ns,
               .published_ns = header.published_ns,
               .user_size = header.user_size}};
  if (frame.slot >= control_block_.slots() ||
      frame.info.user_size > CUVIS_CUDA_FRAME_MAX_USER_DATA) {
    fail(CUVIS_CUDA_ERROR_DAMAGED, "the publisher's page makes no sense at frame {}", sequence);
  }
  frame.info.user_data = control_block_.slot_metadata(frame.slot).user_data.data();

  own_block_.holds[hold] = static_cast<uint16_t>(frame.slot + 1);
  // The publisher advances `reclaim_before` before it reads the holds or reuses the header. So if
  // it has not passed this frame, the fields read above are valid and the hold will be seen.
  if (!wants_every_frame_ && control_block_.header().reclaim_before > sequence) {
    release(hold);
    return std::nullopt;
  }
  taken_ = sequence;
  own_block_.taken.store(sequence, std::memory_order_release);
  return frame;
}

void FrameCursor::release(size_t hold) const {
  own_block_.holds[hold].store(0, std::memory_order_release);
}

}  // namespace cuvis_cuda::impl
