#include "channel/publisher/line_ring.hpp"

#include "memory/wrap.hpp"

namespace cuvis_cuda::impl {
namespace {

// Where lines do not divide the ring, each held window that is passed over wastes part of a line.
// The ring has up to this many extra lines to make up for that: two for each possible subscriber.
constexpr uint64_t kMaxExtraLines = uint64_t{kMinQuota} * CUVIS_CUDA_CHANNEL_MAX_SUBSCRIBERS;

}  // namespace

// Only a whole allocation can be mapped twice, so such a ring is rounded up to the backend's pages.
SlotLayout LineRing::layout_for(const FrameFormat& format, uint32_t slots, const Backend& backend,
                                Gpu* gpu) {
  const SlotLayout exact{true, slots, format.stride(), slots * format.stride()};
  const uint64_t page = backend.granularity(gpu);
  if (!backend.can_map_twice() || exact.bytes % page == 0) return exact;
  SlotLayout rounded = exact;
  rounded.bytes =
      round_up(exact.bytes + std::min<uint64_t>(slots, kMaxExtraLines) * exact.stride, page);
  return rounded.places() <= kMaxPlaces ? rounded : exact;
}

LineRing::LineRing(const ChannelSetup& setup)
    : ChannelState(setup), memory_(setup.memory->parts().storage) {
  if (layout().bytes % layout().stride == 0) return;
  memory_ = map_twice(memory_);
  if (!memory_ || memory_->range().size != layout().bytes) {
    fail(CUVIS_CUDA_ERROR_INTERNAL, "the ring of lines cannot be mapped twice");
  }
}

uint64_t LineRing::largest_block() {
  const auto locked = lock();
  subscribers().read_positions(published());
  return layout().slots + kPublisherSlots - subscribers().slots_needed();
}

// Judges the lines that are in the way of new ones, during one call of find_room().
class LineRing::Search {
 public:
  Search(LineRing& ring, uint64_t count) : ring_(ring), count_(count) {
    const uint64_t oldest_needed = ring.subscribers().read_positions(ring.published());
    limit_ = std::min(ring.newest_complete() + 1, ring.is_live() ? UINT64_MAX : oldest_needed);
    // A FrameHeader is reused `slots` lines later, so older lines have to be given up.
    const uint64_t last = ring.published() + count;
    give_up(std::min(limit_, last - std::min<uint64_t>(last, ring.layout().slots) + 1));
  }

  // Whether the line that follows `found` others has a FrameHeader.
  bool has_header(uint64_t found) const {
    return ring_.published() + found + 1 < ring_.reclaim_before() + ring_.layout().slots;
  }

  Verdict judge(uint64_t index, uint64_t found) {
    if (index >= ring_.reclaim_before()) {
      if (is_among_newest(index, found)) return Verdict::kPassOver;
      if (index >= limit_) return Verdict::kWait;
      give_up(std::min(limit_, index + std::min(count_ - found, kMaxGivenUpAtOnce)));
    }
    return held_->contains(index) ? Verdict::kPassOver : Verdict::kOverwrite;
  }

 private:
  // Giving up lines ahead of need saves reading the holds again for each line of a block.
  static constexpr uint64_t kMaxGivenUpAtOnce = 64;

  void give_up(uint64_t before) {
    ring_.reclaim(before);
    held_ = &ring_.subscribers().read_holds(ring_.published());
  }

  // Passing over held lines leaves old ones scattered about the ring, so it can come round to a
  // recent line early. As long as older ones are there to be overwritten, it passes over the
  // newest, or a subscriber might never get a whole window.
  bool is_among_newest(uint64_t index, uint64_t found) const {
    const uint64_t newer = ring_.published() + found - index;
    return newer < ring_.subscribers().largest_reservation() &&
           newer + held_->count() + kPublisherSlots < ring_.layout().slots;
  }

  LineRing& ring_;
  uint64_t count_;
  uint64_t limit_;  // lines from this index on are incomplete, or queued for a subscriber
  const HeldFrames* held_ = nullptr;
};

void LineRing::find_room(uint64_t count, std::vector<uint64_t>& positions) {
  const auto locked = lock();
  require_open();
  positions.clear();
  Search search(*this, std::min<uint64_t>(count, layout().slots));
  const uint64_t line = layout().stride;
  uint64_t position = cursor_;
  auto occupant = occupants_.begin();
  while (positions.size() < count && position + line <= cursor_ + layout().bytes &&
         search.has_header(positions.size())) {
    if (occupant == occupants_.end() || occupant->next_lap >= position + line) {
      positions.push_back(std::exchange(position, position + line));
      continue;
    }
    const Verdict verdict = search.judge(occupant->index, positions.size());
    if (verdict == Verdict::kWait) return;
    if (verdict == Verdict::kPassOver) position = occupant->next_lap + line;
    ++occupant;
  }
}

void LineRing::occupy(uint64_t position) {
  const uint64_t line = layout().stride;
  while (!occupants_.empty() && occupants_.front().next_lap < position + line) {
    const auto [index, next_lap] = occupants_.front();
    occupants_.pop_front();
    const bool is_passed_over = next_lap + line <= position;
    if (is_passed_over) occupants_.push_back({index, next_lap + layout().bytes});
  }
  occupants_.push_back({published() + 1, position + layout().bytes});
  if (position != cursor_) run_start_ = published() + 1;
  cursor_ = position + line;
}

void LineRing::commit(std::span<const uint64_t> positions,
                      const cuvis_cuda_publish_options_t& options, uint64_t first_line) {
  constexpr auto kRelease = std::memory_order_release;
  const auto locked = lock();
  require_open();
  if (first_line == 0) count_as_lost(options.missed);
  Announcement line = announcement_for(options);
  for (const uint64_t position : positions) {
    occupy(position);
    line.offset = position % layout().bytes;
    line.run_start = run_start_;
    if (options.line_timestamps_ns != nullptr)
      line.timestamp_ns = options.line_timestamps_ns[first_line++];
    SlotMetadata& metadata = control_block().metadata_at(line.offset);
    metadata.user_size.store(line.user_size, kRelease);
    metadata.timestamp_ns.store(line.timestamp_ns, kRelease);
    metadata.published_ns.store(line.published_ns, kRelease);
    if (line.user_size > 0)
      std::memcpy(metadata.user_data.data(), options.user_data, line.user_size);
    announce(line);
  }
  wake_subscribers();
}

void LineRing::drop(uint64_t lines) {
  const auto locked = lock();
  count_as_lost(lines);
}

}  // namespace cuvis_cuda::impl
