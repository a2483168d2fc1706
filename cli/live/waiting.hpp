#pragma once

#include <functional>
#include <optional>
#include <string>

#include "common/clock.hpp"
#include "cuvis_cuda/channel.hpp"

namespace cli {

// A signal does not end the library's waits, so the program waits this long at a time and checks
// for one in between.
constexpr std::chrono::milliseconds kPollInterval(100);

Clock::time_point time_published(const cuvis_cuda::FrameInfo& frame);
// A command line's time as the library takes it.
cuvis_cuda::Timeout as_timeout(std::optional<Seconds> time);

// Asks for a channel's info, to learn whether subscribing would block: it does for long if the
// publisher is stopped, and Ctrl-C could not interrupt it.
class PublisherProbe {
 public:
  explicit PublisherProbe(std::string name) : name_(std::move(name)) {}

  // Waits for up to a second, and returns nothing if no publisher has answered.
  std::optional<cuvis_cuda::ChannelInfo> ask();
  // Whether the last question found a publisher that did not answer.
  bool is_silent() const { return is_silent_; }
  // Prints why the last question had no answer, unless that was printed last.
  void explain();

 private:
  std::string name_;
  std::string last_note_;
  bool is_silent_ = false;
};

// Repeats a call that waits for kPollInterval until it succeeds. A long wait is shown on a
// terminal. Throws if the user interrupts it, or once the limit has passed.
void wait_for(const std::string& what, std::optional<Seconds> limit,
              const std::function<void()>& call);

}  // namespace cli
