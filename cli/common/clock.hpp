#pragma once

#include <chrono>

namespace cli {

// CLOCK_MONOTONIC, which is also the clock of a frame's publishing time.
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

}  // namespace cli
