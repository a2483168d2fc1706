#include "channel/publisher/slot_pool.hpp"

#include <algorithm>

#include "channel/protocol/waiting.hpp"
#include "image/target_check.hpp"
#include "os/futex.hpp"

namespace cuvis_cuda::impl {

// The deleter of an acquired slot's buffer, which marks the slot as no longer lent.
struct SlotPool::Loan {
  std::shared_ptr<SlotPool> pool;
  uint32_t slot;

  void operator()(Storage* /*storage*/) {
    std::exchange(pool, nullptr)->slots_[slot].is_lent.store(false, std::memory_order_release);
  }
};

SlotPool::SlotPool(std::string name, const Buffer& memory,
                   const std::shared_ptr<const ImageDescription>& frame, uint32_t slots)
    : name_(std::move(name)),
      device_(memory.device().ordinal()),
      backend_(memory.storage().backend()->id()),
      control_block_(memory.device().gpu(), slots),
      memory_(memory.parts(), frame, slots),
      slots_(slots),
      is_held_(slots) {}

ChannelStatus SlotPool::status() {
  const std::lock_guard lock(mutex_);
  scan_subscribers();
  return {frame().geometry(),
          device_,
          backend_,
          control_block_.slots(),
          slots_needed(),
          subscribers(),
          static_cast<uint32_t>(this_pid()),
          published_};
}

uint64_t SlotPool::scan_subscribers() {
  uint64_t newest_complete = reclaim_before_;
  for (uint32_t index = 0; Slot & slot : slots_) {
    if (slot.is_incomplete && control_block_.slot_metadata(index).written != 0)
      slot.is_incomplete = false;
    if (!slot.is_incomplete) newest_complete = std::max(newest_complete, slot.sequence);
    ++index;
  }
  // Store this before reading the holds. A subscriber stores its hold and then reads this, so at
  // least one of the two sees the other's store.
  if (newest_complete != reclaim_before_)
    control_block_.header().reclaim_before = reclaim_before_ = newest_complete;

  std::ranges::fill(is_held_, 0);
  SlotClaims claims{is_held_, reclaim_before_};
  for (SubscriberProxy* subscriber : subscribers_) subscriber->scan(claims, published_);
  return claims.oldest_needed;
}

// Takes the lowest free slot, so that a channel on the host device touches as few pages as
// possible.
std::shared_ptr<Buffer> SlotPool::try_acquire() {
  const std::lock_guard lock(mutex_);
  require_open();
  const uint64_t oldest_kept = scan_subscribers();
  for (uint32_t index = 0; index < slots_.size(); ++index) {
    Slot& slot = slots_[index];
    const bool is_kept = slot.sequence != 0 && slot.sequence >= oldest_kept;
    if (is_kept || is_held_[index] != 0 || slot.is_incomplete || slot.is_lent ||
        !memory_.is_idle(index)) {
      continue;
    }
    slot.sequence = 0;
    slot.is_lent = true;
    return memory_.lend(index, Loan{shared_from_this(), index});
  }
  return nullptr;
}

std::string SlotPool::explain_shortage() {
  const std::lock_guard lock(mutex_);
  uint32_t lent = 0;
  uint32_t on_gpu = 0;
  for (uint32_t index = 0; index < slots_.size(); ++index) {
    if (slots_[index].is_lent) {
      ++lent;
    } else if (slots_[index].is_incomplete || !memory_.is_idle(index)) {
      ++on_gpu;
    }
  }
  return format_text(
      "of its {} slots, the publisher has handles to {} and GPU work on {}, and {} have the newest "
      "frame or frames that subscribers hold or have yet to receive",
      slots_.size(), lent, on_gpu, slots_.size() - lent - on_gpu);
}

void SlotPool::require_like_frames(const ImageDescription& image) const {
  const Geometry& wanted = frame().geometry();
  if (const Geometry& given = image.geometry(); given != wanted) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "the frames of channel \"{}\" are {} {}, and the image is {} {}", name_, wanted.summary(),
         layout_name(wanted.layout), given.summary(), layout_name(given.layout));
  }
  require_fits_channel(image, frame());
}

void SlotPool::publish(const Buffer& slot, const cuvis_cuda_publish_options_t& options,
                       bool is_complete) {
  const Loan* loan = Slots::loan_of<Loan>(slot);
  if (loan == nullptr || loan->pool.get() != this) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "the buffer is not a slot of channel \"{}\"; acquire one, or publish a copy with "
         "cuvis_cuda_publisher_publish_from",
         name_);
  }
  const std::lock_guard lock(mutex_);
  require_open();
  Slot& state = slots_[loan->slot];
  if (state.sequence != 0) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "the slot has already been published, as frame {} of channel \"{}\"; acquire another",
         state.sequence, name_);
  }
  if (!is_complete)
    control_block_.mark_written_after(loan->slot, static_cast<CUstream>(options.stream));
  if (options.user_size > 0) {
    std::memcpy(control_block_.slot_metadata(loan->slot).user_data.data(), options.user_data,
                options.user_size);
  }
  state.sequence = ++published_;
  state.is_incomplete = !is_complete;

  const auto now =
      static_cast<uint64_t>(Clock::now().time_since_epoch() / std::chrono::nanoseconds(1));
  constexpr auto kRelease = std::memory_order_release;
  FrameHeader& header = control_block_.frame_header(published_);
  const bool has_timestamp =
      options.timestamp_ns != 0 || (options.flags & CUVIS_CUDA_PUBLISH_TIMESTAMP_SET) != 0;
  header.timestamp_ns.store(has_timestamp ? options.timestamp_ns : now, kRelease);
  header.published_ns.store(now, kRelease);
  header.slot.store(loan->slot, kRelease);
  header.user_size.store(options.user_size, kRelease);
  header.complete.store(is_complete ? 1 : 0, kRelease);
  // A sequentially consistent store would wait for the stores above to finish, and in the meantime
  // a spinning subscriber would take the cache line back.
  header.sequence.store(published_, kRelease);
  wake_subscribers();
}

void SlotPool::wake_subscribers() {
  ++control_block_.header().wake_counter;
  if (sleepers_ > 0) futex_wake_all(control_block_.header().wake_counter);
  for (const SubscriberProxy* subscriber : subscribers_) subscriber->ring_doorbell();
}

bool SlotPool::has_incomplete_frames() {
  const std::lock_guard lock(mutex_);
  scan_subscribers();
  return std::ranges::any_of(slots_, &Slot::is_incomplete);
}

uint32_t SlotPool::slots_needed() const {
  uint32_t needed = kPublisherSlots;
  for (const SubscriberProxy* subscriber : subscribers_) needed += subscriber->slots_needed();
  return needed;
}

uint32_t SlotPool::subscribers() const {
  return static_cast<uint32_t>(std::ranges::count_if(subscribers_, &SubscriberProxy::is_attached));
}

uint64_t SlotPool::admit(SubscriberProxy& subscriber) {
  const std::lock_guard lock(mutex_);
  scan_subscribers();
  if (subscribers() == CUVIS_CUDA_CHANNEL_MAX_SUBSCRIBERS) {
    fail(CUVIS_CUDA_ERROR_LIMIT, "it has {} subscribers, which is the most that a channel takes",
         subscribers());
  }
  if (const uint32_t needed = slots_needed() + subscriber.slots_needed(); needed > slots_.size()) {
    fail(
        CUVIS_CUDA_ERROR_LIMIT,
        "it has {} slots, and needs {} to add a subscriber with a quota of {} to its {}; create it "
        "with more slots",
        slots_.size(), needed, subscriber.quota(), subscribers());
  }
  // EVERY starts with the next frame to be published, and LATEST with the newest complete one.
  const uint64_t taken =
      subscriber.wants_every_frame() ? published_ : std::max<uint64_t>(reclaim_before_, 1) - 1;
  subscriber.start_after(taken);
  subscribers_.push_back(&subscriber);
  if (subscriber.sleeps()) ++sleepers_;
  return taken;
}

void SlotPool::remove(const SubscriberProxy& subscriber) {
  const std::lock_guard lock(mutex_);
  if (std::erase(subscribers_, &subscriber) > 0 && subscriber.sleeps()) --sleepers_;
}

void SlotPool::require_open() const {
  if (!is_open_) fail(CUVIS_CUDA_ERROR_CLOSED, "the publisher of \"{}\" has been freed", name_);
}

void SlotPool::stop_publishing() {
  const std::lock_guard lock(mutex_);
  is_open_ = false;
}

void SlotPool::close() {
  control_block_.fence_contexts();
  const std::lock_guard lock(mutex_);
  control_block_.header().closed = 1;
  wake_subscribers();
}

}  // namespace cuvis_cuda::impl
