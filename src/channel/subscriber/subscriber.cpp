#include "channel/subscriber/subscriber.hpp"

#include "base/log.hpp"
#include "channel/protocol/waiting.hpp"
#include "os/futex.hpp"
#include "os/thread.hpp"

namespace cuvis_cuda::impl {
namespace {

constexpr std::chrono::milliseconds kReconnectInterval{20};
constexpr std::chrono::seconds kSilentWait{3};

int clamped_ms(uint64_t milliseconds) {
  return static_cast<int>(std::min<uint64_t>(milliseconds, INT32_MAX));
}

std::string where_to_look() {
  return format_text(
      "check the name with `cuvis-cuda list`; for a publisher in another container, set {} in both "
      "processes to a folder that they share",
      kSocketFolderVariable);
}

Join join_request_for(const cuvis_cuda_subscriber_options_t& options) {
  if (options.policy != CUVIS_CUDA_POLICY_LATEST && options.policy != CUVIS_CUDA_POLICY_EVERY) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "there is no policy {}", options.policy);
  }
  const uint32_t quota = options.quota == 0 ? kMinQuota : options.quota;
  if (quota < kMinQuota || quota > kMaxQuota) {
    fail(quota > kMaxQuota ? CUVIS_CUDA_ERROR_LIMIT : CUVIS_CUDA_ERROR_ARGUMENT,
         "a quota is {} to {} frames, not {}", kMinQuota, kMaxQuota, grouped(quota));
  }
  return {.policy = static_cast<uint32_t>(options.policy),
          .quota = quota,
          .sleeps = (options.flags & CUVIS_CUDA_SUBSCRIBE_SPIN) == 0 ? 1U : 0U};
}

cuvis_cuda_open_options_t open_options_for(const cuvis_cuda_subscriber_options_t& options) {
  constexpr uint32_t kBothProtections =
      CUVIS_CUDA_SUBSCRIBE_READ_ONLY | CUVIS_CUDA_SUBSCRIBE_WRITABLE;
  require_known_flags(options.flags, kBothProtections | CUVIS_CUDA_SUBSCRIBE_DEVICE_SET |
                                         CUVIS_CUDA_SUBSCRIBE_SPIN);
  if ((options.flags & kBothProtections) == kBothProtections) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "a subscriber cannot be both read-only and writable");
  }
  if (options.device != 0 && (options.flags & CUVIS_CUDA_SUBSCRIBE_DEVICE_SET) == 0) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "device needs its flag, CUVIS_CUDA_SUBSCRIBE_DEVICE_SET");
  }
  cuvis_cuda_open_options_t open_options{.device = options.device};
  if ((options.flags & CUVIS_CUDA_SUBSCRIBE_WRITABLE) == 0)
    open_options.flags |= CUVIS_CUDA_OPEN_READ_ONLY;
  if ((options.flags & CUVIS_CUDA_SUBSCRIBE_DEVICE_SET) != 0)
    open_options.flags |= CUVIS_CUDA_OPEN_DEVICE_SET;
  return open_options;
}

[[noreturn]] void fail_as_timeout(const std::string& name, ReceiveStatus status) {
  const char* cause = "its publisher has sent none";
  if (status == ReceiveStatus::kIncompleteFrame)
    cause = "its publisher's GPU has not completed the next";
  if (status == ReceiveStatus::kBusyFrames) {
    cause = "this process's GPU is still using freed frames that fill the quota";
  }
  fail(CUVIS_CUDA_ERROR_TIMEOUT, "no frame of channel \"{}\" came in time: {}", name, cause);
}

// Reads all pending messages, and returns whether and how they end the subscription.
Subscription::End download_chunks(const Socket& socket) {
  for (char byte = kDoorbell;;) {
    const Socket::Result result = socket.receive(byte);
    if (result == Socket::Result::kWouldBlock) return Subscription::End::kNotYet;
    if (result == Socket::Result::kClosed) return Subscription::End::kPublisherGone;
    if (byte == kDropNotice) return Subscription::End::kDropped;
  }
}

}  // namespace

Subscriber::Subscriber(const std::string& name, const cuvis_cuda_subscriber_options_t& options)
    : channel_(name),
      request_(join_request_for(options)),
      open_options_(open_options_for(options)),
      give_up_at_(options.wait_ms == 0 ? kNever : deadline_after(clamped_ms(options.wait_ms))) {
  const int timeout = clamped_ms(options.timeout_ms);
  try_to_attach({deadline_after(timeout == 0 ? kDefaultTimeoutMs : timeout)});
  thread_ = start_thread("cuvis-subscribe", [this] { run(); });
}

bool Subscriber::try_to_attach(WaitLimit wait_limit) {
  auto joined = join_channel(channel_, request_, open_options_, wait_limit);
  if (!joined) return false;
  auto subscription = std::make_shared<Subscription>(channel_.name, std::move(*joined));
  const std::lock_guard lock(mutex_);
  if (is_polled_) subscription->signal_through(signals_);
  subscription_ = std::move(subscription);
  attached_ = subscription_.get();
  changed_.notify_all();
  return true;
}

void Subscriber::wait_for_publisher() {
  const int wake_thread = signals_.wake_thread.fd();
  Deadline warn_at = Clock::now() + kSilentWait;
  while (attached_ == nullptr) {
    wait_for_input({&wake_thread, 1}, std::min(give_up_at_, Clock::now() + kReconnectInterval));
    if (is_closing_) return;
    try {
      // A publisher that is found just before the deadline still gets time to answer.
      const Deadline answer_by = std::max(give_up_at_, Clock::now() + kSilentWait);
      if (try_to_attach({answer_by, wake_thread})) return;
    } catch (const Error& error) {
      if (error.kind() != CUVIS_CUDA_ERROR_TIMEOUT) throw;
    }
    if (Clock::now() >= give_up_at_) {
      fail(CUVIS_CUDA_ERROR_TIMEOUT, "no publisher of channel \"{}\" came within the wait; {}",
           channel_.name, where_to_look());
    }
    if (Clock::now() >= warn_at) {
      log_warning(format_text("still waiting for a publisher of channel \"{}\"; {}", channel_.name,
                              where_to_look()));
      warn_at = kNever;
    }
  }
}

void Subscriber::run() {
  try {
    wait_for_publisher();
    if (Subscription* subscription = attached_) monitor(*subscription);
  } catch (const std::exception&) {
    if (Subscription* subscription = attached_)
      subscription->end(Subscription::End::kPublisherGone);
    const std::lock_guard lock(mutex_);
    failure_ = std::current_exception();
    signals_.ready.raise();
    changed_.notify_all();
  }
}

void Subscriber::monitor(Subscription& subscription) {
  for (Backoff backoff;;) {
    signals_.wake_thread.lower();
    if (is_closing_) return;
    if (const auto end = download_chunks(subscription.socket());
        end != Subscription::End::kNotYet) {
      subscription.end(end);
      return;
    }
    if (subscription.refresh_signal()) {
      backoff.pause();
    } else {
      subscription.socket().wait_for_message(kNever, signals_.wake_thread.fd());
      backoff = {};
    }
  }
}

Subscription& Subscriber::await_subscription(Deadline deadline) {
  if (Subscription* subscription = attached_) return *subscription;
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, deadline, [&] { return subscription_ || failure_ || is_closing_; });
  if (subscription_) return *subscription_;
  if (is_closing_) {
    fail(CUVIS_CUDA_ERROR_CLOSED, "the subscriber of \"{}\" has been freed", channel_.name);
  }
  if (failure_) std::rethrow_exception(failure_);
  fail(CUVIS_CUDA_ERROR_TIMEOUT, "channel \"{}\" has no publisher yet; {}", channel_.name,
       where_to_look());
}

std::shared_ptr<Buffer> Subscriber::receive(Deadline deadline) {
  Subscription& subscription = await_subscription(deadline);
  for (Backoff backoff;;) {
    auto [frame, status, awaited] = subscription.try_take();
    if (frame) return std::move(frame);
    if (deadline != kNever && Clock::now() >= deadline) fail_as_timeout(channel_.name, status);
    if (status == ReceiveStatus::kNoFrame && request_.sleeps != 0) {
      subscription.sleep_until(awaited, deadline);
      backoff = {};
    } else if (status == ReceiveStatus::kNoFrame) {
      subscription.spin_until(awaited);
    } else if (request_.sleeps != 0) {
      backoff.pause(deadline);
    } else {
      // Pause long enough for a thread that frees a frame to get the subscription's lock.
      for (int turn = 0; turn < 16; ++turn) cpu_relax();
    }
  }
}

int Subscriber::file_descriptor() {
  const std::lock_guard lock(mutex_);
  is_polled_ = true;
  if (subscription_) subscription_->signal_through(signals_);
  return signals_.ready.fd();
}

cuvis_cuda_subscriber_state_t Subscriber::state() {
  const std::lock_guard lock(mutex_);
  if (failure_) return CUVIS_CUDA_SUBSCRIBER_FAILED;
  return subscription_ ? subscription_->state() : CUVIS_CUDA_SUBSCRIBER_WAITING;
}

void Subscriber::close() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
    changed_.notify_all();
  }
  signals_.wake_thread.raise();
  if (thread_.joinable()) thread_.join();
  if (Subscription* subscription = attached_) subscription->end(Subscription::End::kLeft);
}

}  // namespace cuvis_cuda::impl
