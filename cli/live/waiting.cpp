#include "live/waiting.hpp"

#include <algorithm>
#include <climits>
#include <utility>

#include "common/console.hpp"
#include "common/interrupt.hpp"
#include "cuvis_cuda/error.hpp"

namespace cli {
namespace {

// Runs a library call, and returns false if it timed out.
bool finishes_in_time(const std::function<void()>& call) {
  try {
    call();
    return true;
  } catch (const cuvis_cuda::Error& error) {
    if (error.kind() != cuvis_cuda::ErrorKind::kTimeout) throw;
    return false;
  }
}

}  // namespace

Clock::time_point time_published(const cuvis_cuda::FrameInfo& frame) {
  return Clock::time_point(std::chrono::nanoseconds(frame.published_ns));
}

cuvis_cuda::Timeout as_timeout(std::optional<Seconds> time) {
  if (!time) return std::nullopt;
  constexpr Seconds kLongest(INT_MAX / 1000);
  return std::chrono::ceil<std::chrono::milliseconds>(std::min(*time, kLongest));
}

std::optional<cuvis_cuda::ChannelInfo> PublisherProbe::ask() try {
  is_silent_ = false;
  return cuvis_cuda::channel_info(name_, std::chrono::seconds(1));
} catch (const cuvis_cuda::Error& error) {
  is_silent_ = error.kind() == cuvis_cuda::ErrorKind::kTimeout;
  if (!is_silent_ && error.kind() != cuvis_cuda::ErrorKind::kNotFound) throw;
  return std::nullopt;
}

void PublisherProbe::explain() {
  const std::string note =
      is_silent_ ? format_text("The publisher of {} does not answer; waiting for it.", name_)
                 : format_text("Waiting for a publisher of {}.", name_);
  if (std::exchange(last_note_, note) != note) console::note(note);
}

void wait_for(const std::string& what, std::optional<Seconds> limit,
              const std::function<void()>& call) {
  const auto start = Clock::now();
  while (!finishes_in_time(call)) {
    interrupt::throw_if_caught();
    const Seconds waited = Clock::now() - start;
    if (limit && waited >= *limit) {
      throw Failure("timeout", format_text("waited {} s for {}", limit->count(), what));
    }
    if (waited >= Seconds(1)) {
      console::show_status(format_text("Waiting {:.0f} s for {}", waited.count(), what));
    }
  }
}

}  // namespace cli
