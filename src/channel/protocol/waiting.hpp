#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

#include "os/socket.hpp"

namespace cuvis_cuda::impl {

using Clock = std::chrono::steady_clock;

constexpr Deadline kNever = Deadline::max();
// How long a publisher that ends lets its GPU complete the frames that it has published.
constexpr std::chrono::seconds kLongestWaitForLastFrames{5};

// A negative timeout never ends.
inline Deadline deadline_after(int milliseconds) {
  return milliseconds < 0 ? kNever : Clock::now() + std::chrono::milliseconds(milliseconds);
}

// Paces a wait for something that wakes no one, such as a write by the GPU. It notices the change
// at once at first, and later within an eighth of the time that it has waited, or a millisecond.
class Backoff {
 public:
  // False, and without a pause, once the deadline has passed.
  bool pause(Deadline deadline = kNever) {
    using namespace std::chrono_literals;
    const Deadline now = Clock::now();
    if (now >= deadline) return false;
    start_ = std::min(start_, now);
    if (now - start_ < 300us) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(
          std::min<Clock::duration>({(now - start_) / 8, 1ms, deadline - now}));
    }
    return true;
  }

 private:
  Deadline start_ = kNever;
};

}  // namespace cuvis_cuda::impl
