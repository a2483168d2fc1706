#include "recording/player/player.hpp"

#include <cmath>

namespace cuvis_cuda::impl {
namespace {

using namespace std::chrono_literals;

constexpr double kMinRate = 0.001;
constexpr double kDefaultFrameRate = 10;
constexpr double kDefaultLineRate = 500;
// A recording may have been continued days later.
constexpr Schedule::Seconds kMaxPauseAtRestart = 1s;
constexpr uint64_t kMaxMissed = UINT32_MAX;

// Thrown to leave the player's waits when it is stopped.
struct PlayerStopped : std::exception {};

Schedule::Seconds period_for(double rate, bool is_lines) {
  if (rate == 0) rate = is_lines ? kDefaultLineRate : kDefaultFrameRate;
  if (std::isnan(rate) || rate < kMinRate) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "the rate is {}; it must be at least {} a second", rate,
         kMinRate);
  }
  return Schedule::Seconds(1 / rate);
}

// The result points into the stamp.
cuvis_cuda_publish_options_t publish_options_for(const Stamp& stamp) {
  return {.flags = stamp.timestamp_ns ? uint32_t{CUVIS_CUDA_PUBLISH_TIMESTAMP_SET} : 0,
          .user_size = static_cast<uint32_t>(stamp.user_data.size()),
          .user_data = stamp.user_data.data(),
          .timestamp_ns = stamp.timestamp_ns.value_or(0),
          .missed = std::min(stamp.missed, kMaxMissed)};
}

}  // namespace

Player::Player(const std::string& name, Device& device, Playlist playlist,
               const PlayerRequest& request)
    : options_(request.options),
      is_lines_(playlist.is_lines),
      has_recorded_pace_(playlist.is_recording && options_.rate == 0),
      period_(period_for(options_.rate, is_lines_)),
      feed_((is_lines_ ? make_line_feed : make_frame_feed)(std::move(playlist), device, request)),
      job_(format_text("the player of channel \"{}\"", name)) {
  info_.length = feed_->length();
  if (request.progress) request.progress(1, 1);
  publisher_ = feed_->open_channel(name);
  description_ = publisher_->format().cube();
  job_.start("cuvis-play", [this] { run(); });
}

cuvis_cuda_player_info_t Player::info() {
  const std::lock_guard lock(mutex_);
  return info_;
}

ChannelStatus Player::channel_status() {
  const std::lock_guard lock(mutex_);
  return publisher_ ? publisher_->status() : last_status_;
}

cuvis_cuda_image_description_t Player::description() const {
  auto description = description_->for_c();
  if (is_lines_) description.height = 0;
  return description;
}

void Player::run() {
  std::exception_ptr failure;
  try {
    await_subscribers();
    play();
  } catch (const PlayerStopped&) {  // NOLINT(bugprone-empty-catch): a stop is no failure
  } catch (...) {
    failure = std::current_exception();
  }
  feed_.reset();
  std::unique_ptr<Publisher> closing;
  {
    const std::lock_guard lock(mutex_);
    last_status_ = publisher_->status();
    closing = std::move(publisher_);
  }
  closing->close();
  if (failure) std::rethrow_exception(failure);
}

void Player::await_subscribers() {
  const uint32_t count = options_.subscribers;
  const auto await = [&](Deadline deadline) { publisher_->wait_for_subscribers(count, deadline); };
  if (count > 0) {
    wait_for(format_text("{} subscriber{}", count, count == 1 ? "" : "s"), await);
    return;
  }
  // Subscribers that were started first look for the channel every 20 ms, and may then have to
  // start CUDA. The wait has a limit, because such a subscriber may be stopped halfway.
  job_.sleep_until(Clock::now() + 100ms);
  const Deadline limit = Clock::now() + 10s;
  while (!finishes_in_time([&] { await(Clock::now() + Job::kPollInterval); }) &&
         Clock::now() < limit) {
    throw_if_stopping();
  }
}

void Player::play() {
  const uint64_t length = feed_->length();
  const uint64_t uncounted = (options_.flags & CUVIS_CUDA_PLAY_LOOP) != 0 ? UINT64_MAX : length;
  const uint64_t count = options_.count != 0 ? options_.count : uncounted;
  constexpr std::string_view kLaggard = "a subscriber that takes every frame and is behind";
  const Progress cancel = [&](uint64_t /*bytes*/) { throw_if_stopping(); };
  Schedule schedule;
  Schedule::Seconds first_pass{};
  Deadline first_published;
  Stamp last;
  for (uint64_t number = 0; number < count; ++number) {
    Stamp next = feed_->prepare(number % length, cancel);
    // From the end of a pass to the start of the next, the pause is the average one.
    const bool wraps = number % length == 0 && length > 1;
    const auto pause = wraps ? first_pass / (length - 1) : pause_between(last, next);
    if (number < length) first_pass += pause;
    job_.sleep_until(schedule.next_due(Clock::now(), length > 1 ? pause : period_));
    wait_for(kLaggard, [&](Deadline deadline) {
      feed_->publish(*publisher_, publish_options_for(next), deadline);
    });
    last = std::move(next);

    const Deadline now = Clock::now();
    if (number == 0) first_published = now;
    const std::lock_guard lock(mutex_);
    info_.published = number + 1;
    info_.duration_ns =
        static_cast<uint64_t>(std::chrono::nanoseconds(now - first_published).count());
  }
}

// The recorded pace is that of publishing, since timestamps may be by any clock.
Schedule::Seconds Player::pause_between(const Stamp& last, const Stamp& next) const {
  if (!has_recorded_pace_ || !last.published_ns || !next.published_ns) return period_;
  const Schedule::Seconds pause = std::chrono::duration<uint64_t, std::nano>(
      *next.published_ns - std::min(*last.published_ns, *next.published_ns));
  return next.restarts != 0 ? std::min(pause, kMaxPauseAtRestart) : pause;
}

// Repeats a call until it no longer times out.
void Player::wait_for(std::string_view what, const std::function<void(Deadline)>& call) {
  const Deadline start = Clock::now();
  const std::chrono::duration<double> limit(static_cast<double>(options_.timeout_ms) / 1000);
  while (true) {
    throw_if_stopping();
    if (finishes_in_time([&] { call(Clock::now() + Job::kPollInterval); })) return;
    if (options_.timeout_ms != 0 && Clock::now() - start >= limit) {
      fail(CUVIS_CUDA_ERROR_TIMEOUT, "waited {} s for {}", limit.count(), what);
    }
  }
}

void Player::throw_if_stopping() const {
  if (job_.is_stopping()) throw PlayerStopped();
}

}  // namespace cuvis_cuda::impl
