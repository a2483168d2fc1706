#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/clock.hpp"

namespace cli {

// No signal ends a wait in the library, so the program waits this long at a time.
constexpr std::chrono::milliseconds kGlance(100);

// False if the library's call ran out of time.
bool in_time(const std::function<void()>& call);

// Repeats a call that waits for kGlance until it succeeds, and shows a long wait on a terminal.
// Throws if the user interrupts it, or at the limit.
void wait_for(const std::string& what, std::optional<Seconds> limit,
              const std::function<void()>& call);

}  // namespace cli
