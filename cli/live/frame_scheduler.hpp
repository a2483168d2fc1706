#pragma once

#include <algorithm>
#include <cstdint>

#include "common/clock.hpp"

namespace cli {

// Computes when each frame is due at a fixed rate. Times count from the first frame, so small
// delays do not add up.
class FrameScheduler {
 public:
  explicit FrameScheduler(Seconds period) : period_(period) {}

  // Returns when to publish the next frame, which is ready at `now`. After a stall the schedule
  // restarts, because catching up would send a burst, which no camera does.
  Clock::time_point next_due(Clock::time_point now) {
    const auto due = start_ + std::chrono::round<Clock::duration>(period_ * frames_);
    if (frames_++ > 0 && now - due <= std::max(period_, kMaxCatchUp)) return due;
    start_ = now;
    frames_ = 1;
    return now;
  }

 private:
  static constexpr Seconds kMaxCatchUp{0.1};

  Seconds period_;
  Clock::time_point start_;
  uint64_t frames_ = 0;
};

}  // namespace cli
