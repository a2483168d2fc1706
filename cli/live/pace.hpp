#pragma once

#include <algorithm>
#include <cstdint>

#include "base/clock.hpp"

namespace cli {

// When frames are due. Each time counts from the first frame, so small delays do not add up.
class Pace {
 public:
  explicit Pace(Seconds period) : period_(period) {}

  // For the next frame, which is ready now. After a stall the count starts again, since making up
  // for it would send a burst that no camera does.
  Clock::time_point next(Clock::time_point now) {
    const auto due = start_ + std::chrono::round<Clock::duration>(period_ * frames_);
    if (frames_++ > 0 && now - due <= std::max(period_, kLongestMadeUp)) return due;
    start_ = now;
    frames_ = 1;
    return now;
  }

 private:
  static constexpr Seconds kLongestMadeUp{0.1};

  Seconds period_;
  Clock::time_point start_;
  uint64_t frames_ = 0;
};

}  // namespace cli
