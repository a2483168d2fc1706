#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "common/clock.hpp"
#include "common/console.hpp"

namespace cli {

// The measurements that one received frame adds to the statistics.
struct Arrival {
  uint64_t missed = 0;
  // Both are unknown for a publisher's first frame, which may be older than the subscriber.
  std::optional<Clock::duration> latency;
  std::optional<Clock::duration> since_previous;
  // 1 for a frame. For a window, its lines that the window before it did not have.
  uint64_t count = 1;
};

// The frame rate, latency and missed frames of a series of received frames. On a line channel
// it counts lines.
class FrameStatistics {
 public:
  void add(const Arrival& arrival);

  uint64_t frames() const { return frames_; }
  uint64_t missed() const { return missed_; }
  // The publisher's frames per second, which include the missed ones.
  std::optional<double> rate() const;
  std::optional<double> median_microseconds() const;
  // "latency 28 us (worst 1.2 ms)".
  std::string latency() const;
  std::string rate_and_latency(bool is_lines) const;
  Json json() const;

 private:
  std::optional<double> worst_microseconds() const;

  uint64_t frames_ = 0;
  uint64_t missed_ = 0;
  uint64_t periods_ = 0;
  Clock::duration periods_length_{};
  // A histogram of the latencies in nanoseconds. Keeping three digits of each bounds its size.
  std::map<int64_t, uint64_t> latencies_;
};

}  // namespace cli
