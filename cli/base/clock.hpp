#pragma once

#include <chrono>

namespace cli {

// CLOCK_MONOTONIC, by which frames are stamped too.
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

}  // namespace cli
