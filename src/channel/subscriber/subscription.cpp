#include "channel/subscriber/subscription.hpp"

#include <algorithm>

#include "channel/protocol/waiting.hpp"
#include "memory/deferred.hpp"
#include "os/futex.hpp"

namespace cuvis_cuda::impl {
namespace {

// A few microseconds of spinning, after which a receive checks its deadline.
constexpr unsigned kSpins = 256;
// How often to retry when the publisher reclaims a frame just as it is taken. Only a publisher that
// never pauses can cause this many.
constexpr unsigned kMaxTries = 64;

}  // namespace

// The deleter of a received frame's buffer, which releases the frame's hold.
struct Subscription::Loan {
  std::shared_ptr<Subscription> subscription;
  size_t hold;
  cuvis_cuda_frame_info_t info;

  void operator()(Storage* /*storage*/) { std::exchange(subscription, nullptr)->give_back(hold); }
};

Subscription::Subscription(std::string name, JoinedChannel joined)
    : name_(std::move(name)),
      socket_(std::move(joined.socket)),
      publisher_mapping_(std::move(joined.control_block)),
      own_mapping_(std::move(joined.own_block)),
      liveness_(std::move(joined.liveness)),
      control_block_(publisher_mapping_->data(), joined.slots),
      memory_(std::move(joined.memory), std::move(joined.frame), joined.slots),
      cursor_(control_block_, own_block(), joined.request.policy == CUVIS_CUDA_POLICY_EVERY,
              joined.taken),
      holds_(joined.request.quota) {}

bool Subscription::has_ended() const {
  return end_ != End::kNotYet || control_block_.header().closed != 0;
}

cuvis_cuda_subscriber_state_t Subscription::state() const {
  // Read this before the control block, since the publisher sets `closed` or `exiting` before it
  // disconnects.
  const End end = end_;
  if (end == End::kDropped) return CUVIS_CUDA_SUBSCRIBER_FAILED;
  if (control_block_.header().closed != 0) return CUVIS_CUDA_SUBSCRIBER_PUBLISHER_CLOSED;
  if (end != End::kPublisherGone) return CUVIS_CUDA_SUBSCRIBER_ATTACHED;
  return control_block_.header().exiting != 0 ? CUVIS_CUDA_SUBSCRIBER_PUBLISHER_CLOSED
                                              : CUVIS_CUDA_SUBSCRIBER_PUBLISHER_DIED;
}

Subscription::NextFrame Subscription::find_next() {
  if (is_drained_ || end_ == End::kDropped || end_ == End::kLeft) return {ReceiveStatus::kEnded};
  // Read this before the frame headers, so that frames published just before the end are not
  // missed.
  const bool ended = has_ended();
  const uint64_t sequence = cursor_.next_due(ended);
  is_drained_ = sequence == 0 && ended;
  if (is_drained_) return {ReceiveStatus::kEnded};

  auto free = std::ranges::find(holds_, Hold::State::kFree, &Hold::state);
  if (free == holds_.end()) {
    for (size_t hold = 0; hold < holds_.size(); ++hold) release_if_idle(hold);
    free = std::ranges::find(holds_, Hold::State::kFree, &Hold::state);
  }
  if (free == holds_.end() && std::ranges::count(holds_, Hold::State::kBusy, &Hold::state) == 0) {
    return {ReceiveStatus::kLiveFrames};
  }
  if (sequence == 0)
    return {cursor_.is_empty() ? ReceiveStatus::kNoFrame : ReceiveStatus::kIncompleteFrame};
  if (free == holds_.end()) return {ReceiveStatus::kBusyFrames};
  return {ReceiveStatus::kReady, sequence, static_cast<size_t>(free - holds_.begin())};
}

Subscription::Attempt Subscription::try_take() {
  std::unique_lock lock(mutex_);
  for (unsigned tries = 0; tries < kMaxTries; ++tries) {
    const auto [status, sequence, hold] = find_next();
    if (status == ReceiveStatus::kEnded || status == ReceiveStatus::kLiveFrames) fail_for(status);
    if (status != ReceiveStatus::kReady) return {nullptr, status, cursor_.newest() + 1};
    const auto frame = cursor_.take(sequence, hold);
    if (!frame) continue;
    holds_[hold] = {Hold::State::kLive, frame->slot, sequence};
    update_signal_for_thread();
    lock.unlock();  // if lend() throws, it runs the loan, which takes the lock
    return {memory_.lend(frame->slot, Loan{shared_from_this(), hold, frame->info}), status};
  }
  return {nullptr, ReceiveStatus::kIncompleteFrame};
}

void Subscription::fail_for(ReceiveStatus status) const {
  if (status == ReceiveStatus::kLiveFrames) {
    fail(CUVIS_CUDA_ERROR_LIMIT,
         "the subscriber of \"{}\" holds its quota of {} frames; free or copy one, or subscribe "
         "with a larger quota",
         name_, holds_.size());
  }
  if (end_ == End::kLeft)
    fail(CUVIS_CUDA_ERROR_CLOSED, "the subscriber of \"{}\" has been freed", name_);
  if (end_ == End::kDropped) {
    fail(CUVIS_CUDA_ERROR_DAMAGED,
         "the publisher of \"{}\" has dropped this subscriber, whose control page was overwritten; "
         "the frames that it holds may change",
         name_);
  }
  if (state() == CUVIS_CUDA_SUBSCRIBER_PUBLISHER_DIED) {
    fail(CUVIS_CUDA_ERROR_CLOSED,
         "the publisher of \"{}\" has ended without closing it: it was killed or crashed", name_);
  }
  fail(CUVIS_CUDA_ERROR_CLOSED, "the publisher of \"{}\" has {}", name_,
       control_block_.header().closed != 0 ? "closed it" : "exited");
}

// While spinning, it touches the other cache lines that taking the frame needs, to keep them in
// this core's cache.
void Subscription::spin_until(uint64_t awaited) const {
  const FrameHeader& header = control_block_.frame_header(awaited);
  for (unsigned spins = 0; spins < kSpins && header.sequence < awaited; ++spins) {
    std::ignore = control_block_.header().reclaim_before.load(std::memory_order_relaxed);
    own_block().unread.store(0, std::memory_order_relaxed);
    cpu_relax();
  }
}

void Subscription::sleep_until(uint64_t awaited, Deadline deadline) {
  const uint32_t wake_counter = control_block_.header().wake_counter;
  ++sleepers_;
  if (control_block_.frame_header(awaited).sequence < awaited && !has_ended()) {
    const auto left = std::max(deadline - Clock::now(), Clock::duration::zero());
    futex_wait(control_block_.header().wake_counter, wake_counter,
               deadline == kNever ? std::nullopt : std::optional(left));
  }
  --sleepers_;
}

void Subscription::end(End reason) {
  {
    const std::lock_guard lock(mutex_);
    end_ = std::max<End>(end_, reason);
    update_signal();
    if (reason == End::kLeft) {
      signals_ = nullptr;
      own_block().left = 1;
    }
  }
  // The futex word is mapped read-only, so this process cannot change it, and a thread that is just
  // about to sleep would miss a single wake. Repeat until none is sleeping.
  for (Backoff backoff; sleepers_ > 0; backoff.pause())
    futex_wake_all(control_block_.header().wake_counter);
}

void Subscription::release_if_idle(size_t hold) {
  if (holds_[hold].state != Hold::State::kBusy || !memory_.is_idle(holds_[hold].slot)) return;
  holds_[hold].state = Hold::State::kFree;
  cursor_.release(hold);
}

void Subscription::give_back(size_t hold) {
  std::unique_lock lock(mutex_);
  holds_[hold].state = Hold::State::kBusy;
  release_if_idle(hold);
  update_signal_for_thread();
  if (holds_[hold].state == Hold::State::kFree) return;
  // The task captures a plain `this`, since std::function would allocate for a shared_ptr. So the
  // object keeps itself alive while tasks are pending.
  if (watches_++ == 0) kept_for_watches_ = shared_from_this();
  const uint64_t sequence = holds_[hold].sequence;
  lock.unlock();
  defer([this, sequence] { return watch_busy_frame(sequence); });
}

bool Subscription::watch_busy_frame(uint64_t sequence) {
  std::shared_ptr<Subscription> last_reference;  // destroyed after the lock is released
  const std::lock_guard lock(mutex_);
  // A receive may have released the hold, and used it again.
  const auto hold = std::ranges::find(holds_, sequence, &Hold::sequence);
  if (hold != holds_.end()) {
    release_if_idle(static_cast<size_t>(hold - holds_.begin()));
    if (hold->state == Hold::State::kBusy) return false;
  }
  update_signal_for_thread();
  if (--watches_ == 0) last_reference = std::move(kept_for_watches_);
  return true;
}

void Subscription::signal_through(const Signals& signals) {
  const std::lock_guard lock(mutex_);
  if (end_ == End::kLeft) return;
  signals_ = &signals;
  own_block().wants_doorbell = 1;
  // The publisher increments this after it publishes a frame and before it reads `wants_doorbell`.
  // So if it missed the store above, this load makes that frame visible here.
  std::ignore = control_block_.header().wake_counter.load();
  update_signal_for_thread();
}

bool Subscription::refresh_signal() {
  const std::lock_guard lock(mutex_);
  return update_signal() == ReceiveStatus::kIncompleteFrame;
}

ReceiveStatus Subscription::update_signal() {
  if (signals_ == nullptr) return ReceiveStatus::kReady;
  const ReceiveStatus status = find_next().status;
  const bool is_ready = status == ReceiveStatus::kReady || status == ReceiveStatus::kEnded;
  if (is_ready && !is_signalled_) signals_->ready.raise();
  if (!is_ready && is_signalled_) signals_->ready.lower();
  is_signalled_ = is_ready;
  return status;
}

void Subscription::update_signal_for_thread() {
  if (update_signal() == ReceiveStatus::kIncompleteFrame) signals_->wake_thread.raise();
}

cuvis_cuda_frame_info_t Subscription::info_of(const Buffer& frame) {
  const Loan* loan = Slots::loan_of<Loan>(frame);
  if (loan == nullptr) {
    fail(CUVIS_CUDA_ERROR_NOT_FOUND, "the buffer is not a frame that this process has received");
  }
  return loan->info;
}

CopyOnWriteCache* Subscription::mapping_cache_of(const Buffer& frame) {
  const Loan* loan = Slots::loan_of<Loan>(frame);
  if (loan == nullptr || frame.size() != loan->subscription->memory_.frame_bytes()) return nullptr;
  return &loan->subscription->mapping_cache_;
}

}  // namespace cuvis_cuda::impl
