#include "channel/publisher/slot_pool.hpp"

#include <algorithm>

#include "channel/protocol/loans.hpp"
#include "memory/wrap.hpp"

namespace cuvis_cuda::impl {

// The loan of an acquired slot, which marks the slot as no longer lent.
struct SlotPool::Loan {
  std::shared_ptr<SlotPool> pool;
  Slot* slot;

  void operator()(Storage* /*storage*/) {
    const auto last_reference = std::move(pool);
    slot->is_lent.store(false, std::memory_order_release);
  }
};

SlotPool::SlotPool(const ChannelSetup& setup)
    : ChannelState(setup),
      cube_bytes_(format().cube()->geometry().bytes()),
      slots_(setup.layout.slots) {
  for (uint64_t offset = 0; Slot & slot : slots_) {
    slot.storage = storage_for_slot(setup.memory->parts().storage);
    slot.offset = std::exchange(offset, offset + setup.layout.stride);
  }
}

uint64_t SlotPool::newest_complete() {
  for (Slot& slot : slots_) {
    if (slot.is_incomplete && control_block().metadata_at(slot.offset).written != 0)
      slot.is_incomplete = false;
    if (!slot.is_incomplete) newest_complete_ = std::max(newest_complete_, slot.index);
  }
  return newest_complete_;
}

// Takes the lowest slot whose frame has been given up, so that a channel on the host device touches
// as few pages as possible. If there is none, it gives up the oldest frame that it may.
SlotPool::Slot* SlotPool::choose_slot(uint64_t limit) {
  for (;;) {
    const HeldFrames& held = subscribers().read_holds(published());
    const Slot* oldest = nullptr;
    for (Slot& slot : slots_) {
      const bool is_given_up = slot.index == 0 || slot.index < reclaim_before();
      if ((!is_given_up && slot.index >= limit) || held.contains(slot.index) ||
          slot.is_incomplete || slot.is_lent || !slot.storage->have_fences_passed()) {
        continue;
      }
      if (is_given_up) return &slot;
      if (oldest == nullptr || slot.index < oldest->index) oldest = &slot;
    }
    if (oldest == nullptr) return nullptr;
    reclaim(oldest->index + 1);
  }
}

std::shared_ptr<Buffer> SlotPool::try_acquire() {
  const auto locked = lock();
  require_open();
  // Read first: a subscriber stops being counted as attaching only after it has been admitted.
  const bool keeps_old_frames = attaching() > 0;
  const uint64_t newest = newest_complete();
  const uint64_t oldest_needed = std::min(newest, subscribers().read_positions(published()));
  if (!keeps_old_frames) reclaim(oldest_needed);
  Slot* slot = choose_slot(is_live() ? newest : oldest_needed);
  if (slot == nullptr) return nullptr;
  slot->index = 0;
  slot->is_lent = true;
  return make_slot_buffer({lend(slot->storage.get(), Loan{shared_from_this(), slot}), slot->offset,
                           cube_bytes_, false, format().cube()});
}

std::string SlotPool::explain_shortage() {
  const auto locked = lock();
  uint32_t lent = 0;
  uint32_t on_gpu = 0;
  for (const Slot& slot : slots_) {
    if (slot.is_lent) {
      ++lent;
    } else if (slot.is_incomplete || !slot.storage->have_fences_passed()) {
      ++on_gpu;
    }
  }
  return format_text(
      "of its {} slots, the publisher has handles to {} and GPU work on {}, and {} have the newest "
      "frame or frames that subscribers hold or have yet to receive",
      slots_.size(), lent, on_gpu, slots_.size() - lent - on_gpu);
}

void SlotPool::publish(const Buffer& slot, const cuvis_cuda_publish_options_t& options,
                       std::string_view keys, bool is_complete) {
  const Loan* loan = loan_of<Loan>(slot);
  if (loan == nullptr || loan->pool.get() != this) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "the buffer is not a slot of channel \"{}\"; acquire one, or publish a copy with "
         "cuvis_cuda_publisher_publish_from",
         name());
  }
  const auto locked = lock();
  require_open();
  Slot& state = *loan->slot;
  if (state.index != 0) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "the slot has already been published, as frame {} of channel \"{}\"; acquire another",
         state.index, name());
  }
  if (!is_complete) {
    std::atomic<uint32_t>& written = control_block().metadata_at(state.offset).written;
    written = 0;
    control_block().write_after(static_cast<CUstream>(options.stream), written, 1);
  }
  if (options.user_size > 0) {
    std::memcpy(control_block().metadata_at(state.offset).user_data.data(), options.user_data,
                options.user_size);
  }
  if (!keys.empty()) keys.copy(control_block().keys_at(state.offset), keys.size());
  Announcement frame = announcement_for(options);
  frame.offset = state.offset;
  frame.key_bytes = static_cast<uint32_t>(keys.size());
  frame.is_complete = is_complete;
  count_as_lost(options.missed);
  announce(frame);
  state.index = published();
  state.is_incomplete = !is_complete;
  wake_subscribers();
}

bool SlotPool::has_incomplete_frames() {
  const auto locked = lock();
  newest_complete();
  return std::ranges::any_of(slots_, &Slot::is_incomplete);
}

std::vector<KeyedImage> SlotPool::images_of(const Buffer& slot) {
  const Loan* loan = loan_of<Loan>(slot);
  if (loan == nullptr) return {};
  return images_in_slot(slot, loan->slot->offset, loan->pool->format());
}

}  // namespace cuvis_cuda::impl
