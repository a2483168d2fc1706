#include "channel/subscriber/subscription.hpp"

#include <algorithm>

#include "channel/protocol/loans.hpp"
#include "channel/protocol/waiting.hpp"
#include "channel/subscriber/frame_cursor.hpp"
#include "channel/subscriber/line_cursor.hpp"
#include "memory/deferred.hpp"
#include "os/futex.hpp"

namespace cuvis_cuda::impl {
namespace {

// A few microseconds of spinning, after which a receive checks its deadline.
constexpr unsigned kSpins = 256;
// How often to retry when the publisher reclaims a frame just as it is taken. Only a publisher that
// never pauses can cause this many.
constexpr unsigned kMaxTries = 64;
// The fences that have not passed after which a free, and the background task, stop looking.
constexpr size_t kFencesAtFree = 2;
constexpr size_t kFencesInBackground = 16;

std::unique_ptr<Cursor> make_cursor(ControlBlockView control_block,
                                    SubscriberControlBlock& own_block, const JoinedChannel& joined,
                                    bool takes_partial) {
  if (joined.layout.has_lines) {
    return std::make_unique<LineCursor>(control_block, own_block, joined.request, joined.welcome,
                                        takes_partial);
  }
  return std::make_unique<FrameCursor>(control_block, own_block, joined.request, joined.welcome);
}

}  // namespace

// The loan of a received frame, which releases the frame's hold.
struct Subscription::Loan {
  std::shared_ptr<Subscription> subscription;
  Hold* hold;

  void operator()(Storage* /*storage*/) { std::exchange(subscription, nullptr)->give_back(*hold); }
};

Subscription::Subscription(std::string name, JoinedChannel joined, const ReceiveOptions& options)
    : name_(std::move(name)),
      quota_(joined.request.quota),
      window_(joined.request.window),
      options_(options),
      socket_(std::move(joined.socket)),
      publisher_mapping_(std::move(joined.control_block)),
      own_mapping_(std::move(joined.own_block)),
      liveness_(std::move(joined.liveness)),
      control_block_(publisher_mapping_->data(), joined.layout),
      reader_(std::move(joined.memory), std::move(joined.format), control_block_,
              joined.request.window, options.stream),
      cursor_(make_cursor(control_block_, own_block(), joined, options.takes_partial)),
      holds_(own_block(), control_block_.header().allowances[joined.welcome.seat], reader_.slots(),
             options.stream) {}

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

FrameCounts Subscription::counts() {
  const std::lock_guard lock(mutex_);
  return cursor_->counts();
}

bool Subscription::is_drained() {
  const std::lock_guard lock(mutex_);
  if (has_ended()) find_next();
  return is_drained_;
}

bool Subscription::has_frame_due() {
  const std::lock_guard lock(mutex_);
  const Cursor::Due due = find_next().due;
  return due.frames.count != 0 || due.awaits_gpu;
}

uint64_t Subscription::unreported_misses() {
  const std::lock_guard lock(mutex_);
  return cursor_->unreported();
}

void Subscription::add_unreported_misses(uint64_t frames) {
  const std::lock_guard lock(mutex_);
  cursor_->add_unreported(frames);
}

Subscription::NextFrame Subscription::find_next() {
  if (is_drained_ || end_ == End::kDropped || end_ == End::kLeft) return {ReceiveStatus::kEnded};
  // Read this before the frame headers, so that frames published just before the end are not
  // missed.
  const bool ended = has_ended();
  if (ended) holds_.allow_at_least(quota_ * window_);
  const Cursor::Due due = cursor_->next_due(ended);
  is_drained_ = due.frames.count == 0 && ended;
  if (is_drained_) {
    cursor_->finish();
    return {ReceiveStatus::kEnded};
  }
  if (holds_.live() >= quota_) return {ReceiveStatus::kLiveFrames};
  if (due.frames.count == 0)
    return {due.awaits_gpu ? ReceiveStatus::kIncompleteFrame : ReceiveStatus::kNoFrame, due};
  return {holds_.make_room_for(due.frames) ? ReceiveStatus::kReady : ReceiveStatus::kBusyFrames,
          due};
}

Subscription::Blank Subscription::make_blank() {
  std::unique_lock lock(mutex_);
  Hold* hold = holds_.reserve();
  lock.unlock();  // the loan takes it, should an allocation fail
  if (hold == nullptr) return {};
  return {hold,
          reader_.buffer_for(*hold, lend(hold->storage.get(), Loan{shared_from_this(), hold}))};
}

Subscription::Attempt Subscription::try_take(Blank& blank) {
  std::unique_lock lock(mutex_);
  for (unsigned tries = 0; tries < kMaxTries; ++tries) {
    const auto [status, due] = find_next();
    if (status == ReceiveStatus::kLiveFrames) {
      fail(CUVIS_CUDA_ERROR_LIMIT,
           "the subscriber of \"{}\" holds its quota of {} frames; free or copy one, or subscribe "
           "with a larger quota",
           name_, quota_);
    }
    if (status != ReceiveStatus::kReady) {
      // A frame that was signalled may have been overtaken, with no doorbell to say so.
      if (is_signalled_) update_signal_for_thread();
      return {status, due.newest};
    }
    if (blank.hold == nullptr) return {ReceiveStatus::kBusyFrames};
    if (take(due.frames, blank, lock)) return {status};
  }
  return {ReceiveStatus::kOvertaken};
}

bool Subscription::take(IndexRange frames, Blank& blank, std::unique_lock<std::mutex>& lock) {
  Hold& hold = *blank.hold;
  Cursor::Reading reading = cursor_->read(frames);
  if (!holds_.take(hold, frames)) return false;
  if (!cursor_->is_intact(frames)) {
    holds_.put_back(hold);
    return false;
  }
  uint64_t fresh = 0;
  try {
    fresh = cursor_->advance(frames, reading);
    reading.info.restarts = options_.restarts;
    if (signals_ != nullptr) update_signal_for_thread();
    lock.unlock();  // a copy takes time, and may wait for the task that watches busy frames
    reader_.open(hold, frames.count, reading);
  } catch (...) {
    if (!lock) lock.lock();
    cursor_->count_as_missed(fresh, reading.info.missed);
    holds_.put_back(hold);
    throw;
  }
  if (hold.copy || !hold.descriptions.empty()) {
    remake(blank);
  } else {
    blank.frame->set_offset(hold.offset);
  }
  return true;
}

void Subscription::remake(Blank& blank) {
  Hold& hold = *blank.hold;
  if (hold.copy) {
    const std::lock_guard lock(mutex_);
    holds_.mark_copied(hold);
  }
  Storage* storage = (hold.copy ? hold.copy->storage : hold.storage).get();
  blank.frame = reader_.buffer_for(hold, {blank.frame->parts().storage, storage});
}

void Subscription::fail_as_ended() const {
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
void Subscription::spin_for_news(uint64_t newest) const {
  for (unsigned spins = 0; spins < kSpins && !cursor_->has_news(newest); ++spins) {
    std::ignore = control_block_.header().reclaim_before.load(std::memory_order_relaxed);
    std::ignore = control_block_.frame_header(newest + 2).index.load(std::memory_order_relaxed);
    holds_.warm_cache();
    own_block().unread.store(0, std::memory_order_relaxed);
    cpu_relax();
  }
}

void Subscription::sleep_for_news(uint64_t newest, Deadline deadline) {
  const uint32_t wake_counter = control_block_.header().wake_counter;
  ++sleepers_;
  if (!cursor_->has_news(newest) && !has_ended()) {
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

void Subscription::give_back(Hold& hold) {
  std::unique_lock lock(mutex_);
  if (hold.state == Hold::State::kReserved) {
    holds_.unreserve(hold);
    return;
  }
  holds_.mark_busy(hold);
  holds_.release_idle(kFencesAtFree);
  update_signal_for_thread();
  const auto discarded = holds_.take_discarded();
  const bool starts_watch = hold.state == Hold::State::kBusy && !kept_for_watch_;
  // The task captures a plain `this`, since std::function would allocate for a shared_ptr. So the
  // object keeps itself alive while the task is pending.
  if (starts_watch) kept_for_watch_ = shared_from_this();
  lock.unlock();
  if (starts_watch) defer([this] { return watch_busy_frames(); });
}

// While frames stream, some are always busy. So once the oldest have been released, the task ends
// and hands over to a new one, which a finish_deferred() that is already waiting does not wait for.
bool Subscription::watch_busy_frames() {
  std::shared_ptr<Subscription> last_reference;  // destroyed after the lock is released
  std::unique_lock lock(mutex_);
  if (watched_before_ == 0) watched_before_ = holds_.frees() + 1;
  holds_.release_idle(kFencesInBackground);
  update_signal_for_thread();
  const auto discarded = holds_.take_discarded();
  const bool is_done = !holds_.has_busy_before(watched_before_);
  if (is_done) watched_before_ = 0;
  const bool goes_on = is_done && holds_.has_busy_before(UINT64_MAX);
  if (is_done && !goes_on) last_reference = std::move(kept_for_watch_);
  lock.unlock();
  if (goes_on) defer_as_new([this] { return watch_busy_frames(); });
  return is_done;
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
  const bool awaits_successor = options_.follows && is_drained_;
  const bool is_ready =
      status == ReceiveStatus::kReady || (status == ReceiveStatus::kEnded && !awaits_successor);
  if (is_ready && !is_signalled_) signals_->ready.raise();
  if (!is_ready && is_signalled_) signals_->ready.lower();
  is_signalled_ = is_ready;
  return status;
}

// The thread polls for an incomplete frame, and goes on with a successor after the last.
void Subscription::update_signal_for_thread() {
  const ReceiveStatus status = update_signal();
  if (status == ReceiveStatus::kIncompleteFrame ||
      (status == ReceiveStatus::kEnded && options_.follows)) {
    signals_->wake_thread.raise();
  }
}

std::optional<Subscription::Received> Subscription::find(const Buffer& frame) {
  const Loan* loan = loan_of<Loan>(frame);
  if (loan == nullptr) return std::nullopt;
  return Received{loan->subscription->reader_, *loan->hold};
}

}  // namespace cuvis_cuda::impl
