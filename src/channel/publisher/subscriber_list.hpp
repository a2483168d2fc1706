#pragma once

#include <vector>

#include "channel/publisher/subscriber_proxy.hpp"

namespace cuvis_cuda::impl {

// A channel's subscribers, and how its slots are shared out between them. It is not thread-safe.
//
// Each subscriber has its quota reserved. The slots that no one has reserved are spare, and are
// lent out for freed frames that a subscriber's GPU still uses. A subscriber's allowance is its
// quota and its share of the spare slots.
class SubscriberList : Immovable {
 public:
  explicit SubscriberList(ControlBlockView control_block) : control_block_(control_block) {}

  // Returns its seat. Throws if the channel has no room for it.
  uint32_t add(SubscriberProxy& subscriber);
  void remove(const SubscriberProxy& subscriber);

  // Reads how far each has got. Returns the oldest index that an EVERY subscriber has yet to take.
  uint64_t read_positions(uint64_t published);
  // Reads what each holds, and adjusts the allowances.
  const HeldFrames& read_holds(uint64_t published);

  // These go by the last reads.
  uint32_t attached() const;
  uint32_t slots_needed() const;
  uint64_t largest_reservation() const;
  // Whether a new subscriber still waits for slots that another has borrowed.
  bool has_shortfall() const;

  // Wakes the subscribers for which frames up to this index may complete a window.
  void wake(uint64_t published) const;

 private:
  // A subscriber, the allowance that it has been given, and the one that it should have.
  struct Entry {
    SubscriberProxy* subscriber;
    uint32_t seat;
    uint64_t allowance = 0;
    uint64_t target = 0;
  };

  uint32_t free_seat() const;
  void share_out_spare_slots();
  void raise_allowances();
  void set_allowance(Entry& entry, uint64_t slots) const;

  ControlBlockView control_block_;
  std::vector<Entry> entries_;
  HeldFrames held_;
};

}  // namespace cuvis_cuda::impl
