#include "channel/subscriber/frame_cursor.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace cuvis_cuda::impl {

FrameCursor::FrameCursor(ControlBlockView control_block, SubscriberControlBlock& page,
                         bool wants_every_frame, uint64_t taken)
    : control_block_(control_block),
      page_(page),
      wants_every_frame_(wants_every_frame),
      taken_(taken),
      newest_(taken) {}

// A record that names no slot counts as complete, so that take() reports it.
bool FrameCursor::is_complete(uint64_t sequence) const {
  const FrameHeader& record = control_block_.record(sequence);
  if (record.sequence != sequence) return false;
  const uint32_t slot = record.slot;
  return record.complete != 0 || slot >= control_block_.slots() ||
         control_block_.note(slot).written != 0;
}

// A frame that the publisher overtakes during a scan looks incomplete, but the horizon then names a
// complete one. The bound is for a horizon that is not true.
uint64_t FrameCursor::next_due(bool has_ended) {
  constexpr unsigned kMaxScans = 8;
  uint64_t due = scan(has_ended);
  for (unsigned scans = 1;
       due == 0 && scans < kMaxScans && control_block_.head().reclaim_before > taken_; ++scans) {
    due = scan(has_ended);
  }
  return due;
}

uint64_t FrameCursor::scan(bool has_ended) {
  // A record that has been reused leads a whole lap on, so one lap of steps reaches the newest.
  for (uint32_t steps = 0; steps <= control_block_.slots(); ++steps) {
    const uint64_t found = control_block_.record(newest_ + 1).sequence;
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
  const FrameHeader& record = control_block_.record(sequence);
  Frame frame{record.slot,
              {.sequence = sequence,
               .missed = sequence - taken_ - 1,
               .timestamp_ns = record.timestamp_ns,
               .published_ns = record.published_ns,
               .user_size = record.user_size}};
  if (frame.slot >= control_block_.slots() ||
      frame.info.user_size > CUVIS_CUDA_FRAME_MAX_USER_DATA) {
    fail(CUVIS_CUDA_ERROR_DAMAGED, "the publisher's page makes no sense at frame {}", sequence);
  }
  frame.info.user_data = control_block_.note(frame.slot).user_data.data();

  page_.holds[hold] = static_cast<uint16_t>(frame.slot + 1);
  // The publisher moves the horizon before it reads the holds, and before it reuses the record.
  if (!wants_every_frame_ && control_block_.head().reclaim_before > sequence) {
    release(hold);
    return std::nullopt;
  }
  taken_ = sequence;
  page_.taken.store(sequence, std::memory_order_release);
  return frame;
}

void FrameCursor::release(size_t hold) const {
  page_.holds[hold].store(0, std::memory_order_release);
}

}  // namespace cuvis_cuda::impl
