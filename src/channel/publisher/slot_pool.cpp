#include "channel/publisher/slot_pool.hpp"

#include <algorithm>

#include "channel/protocol/waiting.hpp"
#include "image/target_check.hpp"
#include "os/futex.hpp"

namespace cuvis_cuda::impl {

struct Ring::Loan {
  std::shared_ptr<Ring> ring;
  uint32_t slot;

  void operator()(Storage* /*storage*/) {
    std::exchange(ring, nullptr)->slots_[slot].is_lent.store(false, std::memory_order_release);
  }
};

Ring::Ring(std::string name, const Buffer& memory,
           const std::shared_ptr<const ImageDescription>& frame, uint32_t slots)
    : name_(std::move(name)),
      device_(memory.device().ordinal()),
      backend_(memory.storage().backend()->id()),
      board_(memory.device().gpu(), slots),
      memory_(memory.parts(), frame, slots),
      slots_(slots),
      is_held_(slots) {}

ChannelStatus Ring::status() {
  const std::lock_guard lock(mutex_);
  survey();
  return {frame().geometry(),
          device_,
          backend_,
          board_.slots(),
          slots_needed(),
          subscribers(),
          static_cast<uint32_t>(this_pid()),
          published_};
}

uint64_t Ring::survey() {
  uint64_t newest_complete = horizon_;
  for (uint32_t index = 0; Slot & slot : slots_) {
    if (slot.is_incomplete && board_.note(index).written != 0) slot.is_incomplete = false;
    if (!slot.is_incomplete) newest_complete = std::max(newest_complete, slot.sequence);
    ++index;
  }
  // Before the holds are read: a subscriber then either sees this, or its hold is seen.
  if (newest_complete != horizon_) board_.head().horizon = horizon_ = newest_complete;

  std::ranges::fill(is_held_, 0);
  Claims claims{is_held_, horizon_};
  for (Member* member : members_) member->survey(claims, published_);
  return claims.oldest_due;
}

// The lowest slot is taken, so that a channel on the host device touches few of its pages.
std::shared_ptr<Buffer> Ring::try_acquire() {
  const std::lock_guard lock(mutex_);
  require_open();
  const uint64_t oldest_kept = survey();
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

std::string Ring::explain_shortage() {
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
  return text(
      "of its {} slots, the publisher has handles to {} and GPU work on {}, and {} have the newest "
      "frame or frames that subscribers hold or have yet to receive",
      slots_.size(), lent, on_gpu, slots_.size() - lent - on_gpu);
}

void Ring::require_like_frames(const ImageDescription& image) const {
  const Geometry& wanted = frame().geometry();
  if (const Geometry& given = image.geometry(); given != wanted) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "the frames of channel \"{}\" are {} {}, and the image is {} {}", name_, wanted.summary(),
         layout_name(wanted.layout), given.summary(), layout_name(given.layout));
  }
  require_fits_channel(image, frame());
}

void Ring::publish(const Buffer& slot, const cuvis_cuda_publish_options_t& options,
                   bool is_complete) {
  const Loan* loan = Slots::loan_of<Loan>(slot);
  if (loan == nullptr || loan->ring.get() != this) {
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
  if (!is_complete) board_.mark_written_after(loan->slot, static_cast<CUstream>(options.stream));
  if (options.user_size > 0) {
    std::memcpy(board_.note(loan->slot).user_data.data(), options.user_data, options.user_size);
  }
  state.sequence = ++published_;
  state.is_incomplete = !is_complete;

  const auto now =
      static_cast<uint64_t>(Clock::now().time_since_epoch() / std::chrono::nanoseconds(1));
  constexpr auto kRelease = std::memory_order_release;
  Record& record = board_.record(published_);
  const bool has_timestamp =
      options.timestamp_ns != 0 || (options.flags & CUVIS_CUDA_PUBLISH_TIMESTAMP_SET) != 0;
  record.timestamp_ns.store(has_timestamp ? options.timestamp_ns : now, kRelease);
  record.published_ns.store(now, kRelease);
  record.slot.store(loan->slot, kRelease);
  record.user_size.store(options.user_size, kRelease);
  record.complete.store(is_complete ? 1 : 0, kRelease);
  // A stronger store would wait for those, and meanwhile a spinning reader takes the line back.
  record.sequence.store(published_, kRelease);
  wake_subscribers();
}

void Ring::wake_subscribers() {
  ++board_.head().news;
  if (sleepers_ > 0) futex_wake_all(board_.head().news);
  for (const Member* member : members_) member->ring_doorbell();
}

bool Ring::has_incomplete_frames() {
  const std::lock_guard lock(mutex_);
  survey();
  return std::ranges::any_of(slots_, &Slot::is_incomplete);
}

uint32_t Ring::slots_needed() const {
  uint32_t needed = kPublishersSlots;
  for (const Member* member : members_) needed += member->slots_needed();
  return needed;
}

uint32_t Ring::subscribers() const {
  return static_cast<uint32_t>(std::ranges::count_if(members_, &Member::is_attached));
}

uint64_t Ring::admit(Member& member) {
  const std::lock_guard lock(mutex_);
  survey();
  if (subscribers() == CUVIS_CUDA_CHANNEL_MAX_SUBSCRIBERS) {
    fail(CUVIS_CUDA_ERROR_LIMIT, "it has {} subscribers, which is the most that a channel takes",
         subscribers());
  }
  if (const uint32_t needed = slots_needed() + member.slots_needed(); needed > slots_.size()) {
    fail(
        CUVIS_CUDA_ERROR_LIMIT,
        "it has {} slots, and needs {} to add a subscriber with a quota of {} to its {}; create it "
        "with more slots",
        slots_.size(), needed, member.quota(), subscribers());
  }
  const uint64_t taken =
      member.wants_every_frame() ? published_ : std::max<uint64_t>(horizon_, 1) - 1;
  member.start_after(taken);
  members_.push_back(&member);
  if (member.sleeps()) ++sleepers_;
  return taken;
}

void Ring::dismiss(const Member& member) {
  const std::lock_guard lock(mutex_);
  if (std::erase(members_, &member) > 0 && member.sleeps()) --sleepers_;
}

void Ring::require_open() const {
  if (!is_open_) fail(CUVIS_CUDA_ERROR_CLOSED, "the publisher of \"{}\" has been freed", name_);
}

void Ring::stop_publishing() {
  const std::lock_guard lock(mutex_);
  is_open_ = false;
}

void Ring::close() {
  board_.fence_contexts();
  const std::lock_guard lock(mutex_);
  board_.head().closed = 1;
  wake_subscribers();
}

}  // namespace cuvis_cuda::impl
