#include "channel/subscriber/frame_cursor.hpp"

#include <algorithm>

namespace cuvis_cuda::impl {

// A header with an invalid offset counts as complete, so that advance() reports the error.
bool FrameCursor::is_complete(uint64_t index) const {
  const FrameHeader& header = control_block().frame_header(index);
  if (header.index != index) return false;
  const uint64_t offset = header.offset;
  return header.complete != 0 || offset >= control_block().layout().bytes ||
         control_block().metadata_at(offset).written != 0;
}

// A frame whose header the publisher reuses during the scan looks incomplete. `reclaim_before` has
// then moved, so scan again. The retries are limited in case that value is corrupt.
Cursor::Due FrameCursor::next_due(bool has_ended) {
  constexpr unsigned kMaxScans = 8;
  for (unsigned scans = 0; scans < kMaxScans; ++scans) {
    const uint64_t reclaim_before = control_block().header().reclaim_before;
    // A header that has been reused holds an index at least a whole lap of the ring ahead, so one
    // lap of steps reaches the newest frame.
    for (uint32_t steps = 0; steps <= control_block().layout().slots; ++steps) {
      const uint64_t found = control_block().frame_header(newest_ + 1).index;
      if (found <= newest_) break;
      newest_ = found;
    }
    if (const uint64_t index = find_complete(std::max(next(), reclaim_before), has_ended);
        index != 0) {
      return {{index, 1}, false, newest_};
    }
    if (control_block().header().reclaim_before == reclaim_before) break;
  }
  return {{}, newest_ >= next(), newest_};
}

uint64_t FrameCursor::find_complete(uint64_t oldest, bool has_ended) const {
  if (oldest > newest_) return 0;
  const uint64_t waiting = std::min<uint64_t>(newest_ - oldest + 1, control_block().layout().slots);
  for (uint64_t step = 0; step < waiting; ++step) {
    const uint64_t index = wants_every_frame() ? oldest + step : newest_ - step;
    if (is_complete(index)) return index;
    if (wants_every_frame() && !has_ended) break;
  }
  return 0;
}

}  // namespace cuvis_cuda::impl
