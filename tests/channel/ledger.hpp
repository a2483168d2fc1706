#pragma once

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <string>

#include "support/served.hpp"

namespace stress {

inline void expect(bool holds, const std::string& fault, uint64_t number) {
  if (!holds) throw std::runtime_error("frame or line " + std::to_string(number) + " is " + fault);
}

// A test's own count of what became of one subscriber's frames or lines. It throws unless each
// counts once, as received, skipped or missed, and the subscriber's counters agree.
class Ledger {
 public:
  // `start` is the number before the subscriber's first, if that is known.
  Ledger(CUVIS_CUDA_SUBSCRIBER subscriber, const cuvis_cuda_subscriber_options_t& options,
         std::optional<uint64_t> start = {})
      : subscriber_(subscriber),
        step_(std::max(options.step, 1U)),
        window_(std::max(options.window, 1U)),
        last_(start) {}

  // The number of the last frame or line that was received.
  std::optional<uint64_t> last() const { return last_; }

  // Enters the frame or window that has just been received, whose first line has that number.
  void add(uint64_t first, uint64_t lines, const cuvis_cuda_frame_info_t& info) {
    const uint64_t covered = last_.value_or(first - 1);
    expect(first > first_ && first + lines - 1 > covered, "out of order", first);
    if (last_) {
      const uint64_t between = std::max(first - 1, covered) - covered;
      const uint64_t most_skipped = std::max(step_, window_) - window_;
      expect(info.missed <= between && between - info.missed <= most_skipped, "miscounted", first);
      skipped_ += between - info.missed;
    }
    received_ += first + lines - std::max(first, covered + 1);
    missed_ += info.missed;
    first_ = first;
    last_ = first + lines - 1;
    compare_with_counters(info.restarts);
  }

  // For a successor that numbers anew, after a publisher whose last number is not known.
  void start_anew() {
    first_ = 0;
    last_.reset();
    knows_skipped_ = false;
  }

  // For a subscriber that has met the end of a publisher with that last number.
  void close(uint64_t end) const {
    const auto counts = counters();
    expect(counts.skipped + counts.missed == skipped_ + missed_ + end - last_.value_or(end),
           "the last, and those before it are miscounted", end);
  }

 private:
  cuvis_cuda_subscriber_counters_t counters() const {
    cuvis_cuda_subscriber_counters_t counts{.struct_size = sizeof counts};
    test::check(cuvis_cuda_subscriber_get_counters(subscriber_, &counts));
    return counts;
  }

  // Once the publisher has ended, the counters may also have the lines that are left over.
  void compare_with_counters(uint32_t restarts) const {
    const auto counts = counters();
    int state = -1;
    test::check(cuvis_cuda_subscriber_get_state(subscriber_, &state));
    const bool has_ended =
        state != CUVIS_CUDA_SUBSCRIBER_ATTACHED || counters().restarts != restarts;
    const bool is_exact =
        counts.missed == missed_ && (counts.skipped == skipped_ || !knows_skipped_);
    expect(counts.received == received_ && (is_exact || has_ended), "not in the counters", first_);
  }

  CUVIS_CUDA_SUBSCRIBER subscriber_;
  uint64_t step_;
  uint64_t window_;
  uint64_t first_ = 0;  // of the last window
  std::optional<uint64_t> last_;
  uint64_t received_ = 0;
  uint64_t skipped_ = 0;
  uint64_t missed_ = 0;
  bool knows_skipped_ = true;
};

}  // namespace stress
