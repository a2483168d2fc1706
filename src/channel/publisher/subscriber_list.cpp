#include "channel/publisher/subscriber_list.hpp"

#include <bitset>

#include "os/futex.hpp"

namespace cuvis_cuda::impl {
namespace {

// Up to a fifth of a line channel's slots are never lent, but left for lines that the publisher's
// GPU has yet to complete.
constexpr uint32_t kLinesPerUnlentSlot = 5;

uint64_t difference_or_zero(uint64_t from, uint64_t less) { return from - std::min(from, less); }

}  // namespace

uint32_t SubscriberList::add(SubscriberProxy& subscriber) {
  const SlotLayout& layout = control_block_.layout();
  const Join& request = subscriber.request();
  if (!layout.has_lines && (request.window != 1 || request.step != 1)) {
    fail(CUVIS_CUDA_ERROR_DAMAGED,
         "the subscriber asks for windows of a channel that has no lines");
  }
  if (attached() == CUVIS_CUDA_CHANNEL_MAX_SUBSCRIBERS) {
    fail(CUVIS_CUDA_ERROR_LIMIT, "it has {} subscribers, which is the most that a channel takes",
         attached());
  }
  if (const uint64_t needed = slots_needed() + subscriber.reserved_slots(); needed > layout.slots) {
    fail(CUVIS_CUDA_ERROR_LIMIT,
         "it has {} slots, and needs {} to add a subscriber with a quota of {}{} to its {}; create "
         "it with more slots",
         layout.slots, needed, request.quota,
         layout.has_lines ? format_text(" windows of {} lines", request.window) : "", attached());
  }
  Entry& entry = entries_.emplace_back(Entry{&subscriber, free_seat()});
  set_allowance(entry, 0);
  return entry.seat;
}

uint32_t SubscriberList::free_seat() const {
  std::bitset<CUVIS_CUDA_CHANNEL_MAX_SUBSCRIBERS> is_taken;
  for (const Entry& entry : entries_) {
    if (entry.subscriber->is_attached()) is_taken.set(entry.seat);
  }
  uint32_t seat = 0;
  while (is_taken.test(seat)) ++seat;
  return seat;
}

void SubscriberList::remove(const SubscriberProxy& subscriber) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.subscriber == &subscriber; });
}

uint64_t SubscriberList::read_positions(uint64_t published) {
  uint64_t oldest_needed = UINT64_MAX;
  for (const Entry& entry : entries_) {
    SubscriberProxy& subscriber = *entry.subscriber;
    subscriber.read_position(published);
    if (subscriber.is_attached() && subscriber.wants_every_frame()) {
      oldest_needed = std::min(oldest_needed, subscriber.taken() + 1);
    }
  }
  return oldest_needed;
}

// An allowance is lowered before the holds are read, and a subscriber stores its hold before it
// reads its allowance. So it cannot come to hold more than is seen here, or than it is now allowed.
const HeldFrames& SubscriberList::read_holds(uint64_t published) {
  share_out_spare_slots();
  held_.clear();
  for (Entry& entry : entries_) {
    if (entry.allowance > entry.target) set_allowance(entry, entry.target);
    entry.subscriber->read_holds(published);
    held_.add(entry.subscriber->held());
  }
  held_.merge();
  raise_allowances();
  return held_;
}

// The spare slots go in equal shares to the subscribers that have needed some, or else to all.
void SubscriberList::share_out_spare_slots() {
  const SlotLayout& layout = control_block_.layout();
  const uint64_t unlent = layout.has_lines ? layout.slots / kLinesPerUnlentSlot : 0;
  uint64_t spare = difference_or_zero(layout.slots, slots_needed() + unlent);
  const auto asks = [](const Entry& entry) {
    return entry.subscriber->is_attached() && entry.subscriber->wants_spare();
  };
  const auto asking = static_cast<uint64_t>(std::ranges::count_if(entries_, asks));
  uint64_t borrowers = asking > 0 ? asking : attached();
  for (Entry& entry : entries_) {
    entry.target = 0;
    if (!entry.subscriber->is_attached()) continue;
    const bool borrows = borrowers > 0 && (asking == 0 || asks(entry));
    const uint64_t share = borrows ? divide_up(spare, borrowers--) : 0;
    spare -= share;
    entry.target = entry.subscriber->reserved_slots() + share;
  }
}

// Gives out only slots that no one holds or may take, and serves the quotas before the loans.
void SubscriberList::raise_allowances() {
  const auto committed = [](const Entry& entry) {
    return std::max(entry.allowance, entry.subscriber->held().count());
  };
  uint64_t free = control_block_.layout().slots - kPublisherSlots;
  for (const Entry& entry : entries_) free = difference_or_zero(free, committed(entry));
  for (const bool lends : {false, true}) {
    for (Entry& entry : entries_) {
      if (entry.allowance >= entry.target || !entry.subscriber->is_attached()) continue;
      const uint64_t before = committed(entry);
      const uint64_t raised =
          std::min(lends ? entry.target : entry.subscriber->reserved_slots(), before + free);
      if (raised <= entry.allowance) continue;
      free -= difference_or_zero(raised, before);
      set_allowance(entry, raised);
      entry.subscriber->ring_doorbell();
    }
  }
}

void SubscriberList::set_allowance(Entry& entry, uint64_t slots) const {
  entry.allowance = slots;
  // The seat of one that has left may be another's by now.
  if (!entry.subscriber->is_attached()) return;
  control_block_.header().allowances[entry.seat] = static_cast<uint32_t>(slots);
  // The entries are not read at one instant, so with overlapping or copied windows more of them may
  // seem to be in use than ever were.
  entry.subscriber->permit_holds(control_block_.layout().has_lines ? kMaxHolds : slots);
}

uint32_t SubscriberList::attached() const {
  return static_cast<uint32_t>(std::ranges::count_if(
      entries_, [](const Entry& entry) { return entry.subscriber->is_attached(); }));
}

uint32_t SubscriberList::slots_needed() const {
  uint64_t needed = kPublisherSlots;
  for (const Entry& entry : entries_) needed += entry.subscriber->reserved_slots();
  return static_cast<uint32_t>(needed);
}

uint64_t SubscriberList::largest_reservation() const {
  uint64_t largest = 0;
  for (const Entry& entry : entries_)
    largest = std::max(largest, entry.subscriber->reserved_slots());
  return largest;
}

bool SubscriberList::has_shortfall() const {
  return std::ranges::any_of(entries_, [](const Entry& entry) {
    return entry.subscriber->is_attached() && entry.allowance < entry.subscriber->reserved_slots();
  });
}

void SubscriberList::wake(uint64_t published) const {
  ++control_block_.header().wake_counter;
  const auto is_due = [&](const SubscriberProxy& subscriber) {
    return subscriber.taken() + subscriber.request().window <= published;
  };
  if (std::ranges::any_of(entries_, [&](const Entry& entry) {
        return entry.subscriber->request().sleeps != 0 && is_due(*entry.subscriber);
      })) {
    futex_wake_all(control_block_.header().wake_counter);
  }
  for (const Entry& entry : entries_) {
    if (is_due(*entry.subscriber)) entry.subscriber->ring_doorbell();
  }
}

}  // namespace cuvis_cuda::impl
