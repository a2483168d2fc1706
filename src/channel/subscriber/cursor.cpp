#include "channel/subscriber/cursor.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace cuvis_cuda::impl {

Cursor::Cursor(ControlBlockView control_block, SubscriberControlBlock& own_block,
               const Join& request, const Welcome& welcome)
    : control_block_(control_block),
      own_block_(own_block),
      request_(request),
      next_(welcome.taken + 1),
      counted_(welcome.taken),
      lost_(welcome.lost) {}

Cursor::Reading Cursor::read(IndexRange frames) const {
  const FrameHeader& header = control_block_.frame_header(frames.first);
  Reading reading{.info = {.sequence = frames.first + header.lost,
                           .timestamp_ns = header.timestamp_ns,
                           .published_ns = header.published_ns,
                           .user_size = header.user_size},
                  .offset = header.offset,
                  .key_bytes = header.key_bytes};
  if (frames.count == 1 || control_block_.frame_header(frames.end() - 1).run_start <= frames.first)
    return reading;
  for (uint64_t end = frames.end(); end > frames.first;) {
    const uint64_t start =
        std::clamp<uint64_t>(control_block_.frame_header(end - 1).run_start, frames.first, end - 1);
    reading.runs.push_back(
        {control_block_.frame_header(start).offset, std::exchange(end, start) - start});
  }
  std::ranges::reverse(reading.runs);
  return reading;
}

uint64_t Cursor::advance(IndexRange frames, Reading& reading) {
  const SlotLayout& layout = control_block_.layout();
  const uint64_t lost = reading.info.sequence - frames.first;
  const bool has_place =
      layout.has_lines ? reading.key_bytes == 0 : reading.offset % layout.stride == 0;
  if (!has_place || reading.offset >= layout.bytes || reading.key_bytes > kKeyAreaBytes ||
      std::ranges::any_of(reading.runs, [&](Run run) { return run.offset >= layout.bytes; }) ||
      reading.info.user_size > CUVIS_CUDA_FRAME_MAX_USER_DATA || lost < lost_ ||
      std::max(lost, frames.first) > INT64_MAX) {
    fail(CUVIS_CUDA_ERROR_DAMAGED, "the publisher's page makes no sense at frame {}", frames.first);
  }
  pass(frames.first - 1, lost);
  const uint64_t last = frames.end() - 1;
  const uint64_t fresh = last - std::exchange(counted_, last);
  counts_.received += fresh;
  skip_before_ = frames.first + request_.step;
  // A shorter window ends at a gap, after which the steps start anew.
  if (frames.count < request_.window) skip_before_ = frames.end();
  move_to(skip_before_);
  reading.info.missed = std::exchange(unreported_, 0);
  reading.info.user_data = control_block_.metadata_at(reading.offset).user_data.data();
  reading.info.is_window = layout.has_lines ? 1 : 0;
  return fresh;
}

void Cursor::pass(uint64_t last, uint64_t lost) {
  uint64_t missed = lost - std::exchange(lost_, lost);
  if (last > counted_) {
    const uint64_t last_skipped = std::clamp(skip_before_, counted_ + 1, last + 1) - 1;
    counts_.skipped += last_skipped - counted_;
    missed += last - last_skipped;
    counted_ = last;
  }
  counts_.missed += missed;
  unreported_ += missed;
}

void Cursor::move_to(uint64_t next) {
  next_ = next;
  own_block_.taken.store(next - 1, std::memory_order_release);
}

void Cursor::count_as_missed(uint64_t frames, uint64_t missed_before) {
  counts_.received -= frames;
  counts_.missed += frames;
  unreported_ += frames + missed_before;
}

void Cursor::finish() {
  pass(control_block_.header().published, std::max<uint64_t>(control_block_.header().lost, lost_));
}

}  // namespace cuvis_cuda::impl
