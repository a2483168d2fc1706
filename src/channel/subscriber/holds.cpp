#include "channel/subscriber/holds.hpp"

#include <algorithm>

#include "memory/wrap.hpp"

namespace cuvis_cuda::impl {
namespace {

// This many entries share a cache line with `taken`, so the publisher reads them at no cost. They
// are made at the start and always count as used, which keeps both off a frame's path.
constexpr uint32_t kStandingEntries = 6;

}  // namespace

Holds::Holds(SubscriberControlBlock& own_block, const std::atomic<uint32_t>& allowance,
             std::shared_ptr<Storage> slots, std::optional<CUstream> stream)
    : own_block_(own_block), allowance_(allowance), slots_(std::move(slots)), stream_(stream) {
  while (all_.size() < kStandingEntries) add_entry();
  own_block_.holds_used = entries_used_ = kStandingEntries;
}

Hold& Holds::add_entry() {
  auto hold = std::make_unique<Hold>();
  hold->entry = static_cast<uint32_t>(all_.size());
  hold->storage = storage_for_slot(slots_);
  if (stream_) hold->storage->bind_to(*stream_);
  if (in_use_.capacity() <= all_.size()) in_use_.reserve(2 * (all_.size() + 1));
  return *all_.emplace_back(std::move(hold));
}

// Each window starts and ends no earlier than the one before, so only those two can overlap.
bool Holds::has_room_for(IndexRange frames) const {
  if (in_use_.size() == kMaxHolds) return false;
  const uint32_t allowance = std::max<uint32_t>(allowance_, least_allowance_);
  // Copies take no slots, but would fill the device's memory while its GPU is behind.
  if (lines_copied_ + frames.count > allowance) return false;
  if (frames_held_ + frames.count <= allowance) return true;
  uint64_t slots = 0;
  uint64_t end = 0;
  const auto count = [&](IndexRange range) {
    if (range.end() > end)
      slots += std::min(range.count, range.end() - std::exchange(end, range.end()));
  };
  for (const Hold* hold : in_use_) count(hold->frames);
  count(frames);
  return slots <= allowance;
}

bool Holds::make_room_for(IndexRange frames) {
  if (has_room_for(frames)) return true;
  release_idle(kMaxHolds);
  if (has_room_for(frames)) return true;
  own_block_.wants_spare = 1;
  return false;
}

// It takes the lowest free entry, so that the publisher has few to read.
Hold* Holds::reserve() {
  const auto free = std::ranges::find_if(
      all_, [](const auto& hold) { return hold->state == Hold::State::kFree; });
  if (free == all_.end() && all_.size() == kMaxHolds) return nullptr;
  Hold& hold = free == all_.end() ? add_entry() : **free;
  hold.state = Hold::State::kReserved;
  return &hold;
}

bool Holds::take(Hold& hold, IndexRange frames) {
  if (hold.entry >= entries_used_) own_block_.holds_used = entries_used_ = hold.entry + 1;
  own_block_.holds[hold.entry] = encode_hold(frames);
  if (!has_room_for(frames)) {
    release_frames(hold);
    return false;
  }
  hold.state = Hold::State::kLive;
  hold.frames = frames;
  in_use_.push_back(&hold);
  frames_held_ += frames.count;
  ++live_;
  return true;
}

void Holds::release_frames(Hold& hold) {
  own_block_.holds[hold.entry].store(0, std::memory_order_release);
  frames_held_ -= std::exchange(hold.frames, {}).count;
}

void Holds::mark_copied(Hold& hold) {
  lines_copied_ += hold.frames.count;
  release_frames(hold);
}

void Holds::clear(Hold& hold) {
  release_frames(hold);
  hold.state = Hold::State::kFree;
  hold.descriptions.clear();
  if (hold.copy) {
    lines_copied_ -= hold.copy->labels.size();
    discarded_.push_back(std::move(hold.copy));
  }
  const uint32_t used = entries_used_;
  while (entries_used_ > kStandingEntries && all_[entries_used_ - 1]->state == Hold::State::kFree)
    --entries_used_;
  if (entries_used_ != used) own_block_.holds_used = entries_used_;
}

void Holds::put_back(Hold& hold) {
  --live_;
  clear(hold);
  hold.state = Hold::State::kReserved;
  std::erase(in_use_, &hold);
}

void Holds::mark_busy(Hold& hold) {
  hold.state = Hold::State::kBusy;
  hold.free = ++frees_;
  --live_;
}

bool Holds::has_busy_before(uint64_t free) const {
  return std::ranges::any_of(in_use_, [&](const Hold* hold) {
    return hold->state == Hold::State::kBusy && hold->free < free;
  });
}

void Holds::release_idle(size_t patience) {
  bool has_released = false;
  for (Hold* hold : in_use_) {
    if (hold->state != Hold::State::kBusy) continue;
    if ((hold->copy ? hold->copy->storage : hold->storage)->have_fences_passed()) {
      clear(*hold);
      has_released = true;
    } else if (--patience == 0) {
      break;
    }
  }
  if (has_released)
    std::erase_if(in_use_, [](const Hold* hold) { return hold->state == Hold::State::kFree; });
}

}  // namespace cuvis_cuda::impl
