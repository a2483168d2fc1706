#pragma once

#include <algorithm>
#include <chrono>

namespace cuvis_cuda::impl {

// Computes when each frame or line is due. Times count from the first, so small delays do not add
// up.
class Schedule {
 public:
  using Seconds = std::chrono::duration<long double>;
  using Time = std::chrono::steady_clock::time_point;

  // Returns when to publish the next frame, which is ready at `now` and belongs `pause` after the
  // last. After a stall the schedule restarts, because catching up would send a burst, which no
  // camera does.
  Time next_due(Time now, Seconds pause) {
    elapsed_ += pause;
    const Time due = start_ + std::chrono::round<Time::duration>(elapsed_);
    if (has_started_ && now - due <= std::max(pause, kMaxCatchUp)) return due;
    has_started_ = true;
    start_ = now;
    elapsed_ = {};
    return now;
  }

 private:
  static constexpr Seconds kMaxCatchUp{0.1};

  bool has_started_ = false;
  Time start_;
  Seconds elapsed_{};
};

}  // namespace cuvis_cuda::impl
