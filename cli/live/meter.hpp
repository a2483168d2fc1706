#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/clock.hpp"
#include "base/json.hpp"

namespace cli {

// What the receipt of one frame says about its channel.
struct Arrival {
  uint64_t missed = 0;
  // Both are unknown for a publisher's first frame, which may be older than the subscriber.
  std::optional<Clock::duration> latency;
  std::optional<Clock::duration> since_previous;
};

// Rate, latency and misses over some stretch of frames.
class Meter {
 public:
  void add(const Arrival& arrival);

  uint64_t frames() const { return frames_; }
  uint64_t missed() const { return missed_; }
  // The publisher's, so missed frames count.
  std::optional<double> rate() const;
  std::optional<double> median_microseconds() const;
  // "latency 28 us (worst 1.2 ms)".
  std::string latency() const;
  std::string rate_and_latency() const;
  Json::Members json() const;

 private:
  std::optional<double> worst_microseconds() const;

  uint64_t frames_ = 0;
  uint64_t missed_ = 0;
  uint64_t periods_ = 0;
  Clock::duration periods_length_{};
  // How often each latency occurred, in nanoseconds to three digits, which bounds the memory.
  std::map<int64_t, uint64_t> latencies_;
};

}  // namespace cli
