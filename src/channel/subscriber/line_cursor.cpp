#include "channel/subscriber/line_cursor.hpp"

#include <algorithm>

namespace cuvis_cuda::impl {

// LATEST moves on by whole steps, so that it loses no line while it keeps up.
uint64_t LineCursor::choose_start(uint64_t completed) const {
  const uint64_t oldest = control_block().header().reclaim_before;
  const uint64_t newest_start = completed + 1 - std::min<uint64_t>(completed, request().window);
  if (wants_every_frame() || newest_start <= next()) return std::max(next(), oldest);
  const uint64_t in_step = newest_start - (newest_start - next()) % request().step;
  return in_step >= oldest ? in_step : std::max(newest_start, oldest);
}

// A header's `lost` never falls from one line to the next, so a gap is found by bisection.
IndexRange LineCursor::cut_at_gap(IndexRange lines) const {
  const auto is_before_gap =
      [&, lost = control_block().frame_header(lines.first).lost.load()](uint64_t count) {
        return control_block().frame_header(lines.first + count - 1).lost == lost;
      };
  if (is_before_gap(lines.count)) return lines;
  uint64_t whole = 1;
  for (uint64_t broken = lines.count; broken - whole > 1;) {
    const uint64_t middle = (whole + broken) / 2;
    (is_before_gap(middle) ? whole : broken) = middle;
  }
  return {lines.first, whole};
}

Cursor::Due LineCursor::next_due(bool has_ended) {
  // Each turn passes a gap, of which the ring holds fewer than it has slots, or loses a race with
  // the publisher. The limit is for a corrupt control block.
  for (uint32_t turns = 0; turns <= control_block().layout().slots; ++turns) {
    const uint64_t published = control_block().header().published;
    const uint64_t completed = index_reached(control_block().header().completed, published);
    const uint64_t newest = has_ended ? completed : published;
    const uint64_t start = choose_start(completed);
    if (start > newest) return {{}, false, published};

    const uint64_t there = std::min<uint64_t>(newest - start + 1, request().window);
    const IndexRange lines = cut_at_gap({start, there});
    if (!is_intact(lines)) continue;
    const bool ends_at_gap = lines.count < there;
    const bool is_wanted =
        lines.count == request().window ||
        (takes_partial_ && (ends_at_gap || has_ended) && lines.end() - 1 > counted());
    if (is_wanted)
      return lines.end() - 1 <= completed ? Due{lines, false, published} : Due{{}, true, published};
    if (!ends_at_gap) return {{}, false, published};
    move_to(lines.end());
  }
  return {{}, true};
}

}  // namespace cuvis_cuda::impl
