#pragma once

#include <functional>
#include <optional>
#include <string>

#include "common/clock.hpp"

namespace cli {

// A signal does not end the library's waits, so the program waits this long at a time and checks
// for one in between.
constexpr std::chrono::milliseconds kPollInterval(100);

// Runs a library call, and returns false if it timed out.
bool finishes_in_time(const std::function<void()>& call);

// Repeats a call that waits for kPollInterval until it succeeds. A long wait is shown on a
// terminal. Throws if the user interrupts it, or once the limit has passed.
void wait_for(const std::string& what, std::optional<Seconds> limit,
              const std::function<void()>& call);

}  // namespace cli
