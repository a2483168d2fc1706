#include "live/frame_statistics.hpp"

#include <algorithm>

#include "common/json.hpp"

namespace cli {
namespace {

int64_t to_three_digits(int64_t number) {
  int64_t unit = 1;
  while (number / unit >= 1000) unit *= 10;
  return number / unit * unit;
}

std::string format_time(double microseconds) {
  if (microseconds < 1e3) return format_text("{:.3g} us", microseconds);
  if (microseconds < 1e6) return format_text("{:.3g} ms", microseconds / 1e3);
  return format_text("{:.1f} s", microseconds / 1e6);
}

}  // namespace

void FrameStatistics::add(const Arrival& arrival) {
  frames_ += arrival.count;
  missed_ += arrival.missed;
  if (arrival.latency)
    ++latencies_[to_three_digits(std::max<int64_t>(arrival.latency->count(), 0))];
  if (arrival.since_previous) {
    periods_ += arrival.count + arrival.missed;
    periods_length_ += *arrival.since_previous;
  }
}

std::optional<double> FrameStatistics::rate() const {
  if (periods_length_.count() <= 0) return std::nullopt;
  return static_cast<double>(periods_) / Seconds(periods_length_).count();
}

std::optional<double> FrameStatistics::median_microseconds() const {
  uint64_t total = 0;
  for (const auto& [nanoseconds, count] : latencies_) total += count;
  uint64_t passed = 0;
  for (const auto& [nanoseconds, count] : latencies_) {
    passed += count;
    if (2 * passed >= total) return static_cast<double>(nanoseconds) / 1e3;
  }
  return std::nullopt;
}

std::optional<double> FrameStatistics::worst_microseconds() const {
  if (latencies_.empty()) return std::nullopt;
  return static_cast<double>(latencies_.rbegin()->first) / 1e3;
}

std::string FrameStatistics::latency() const {
  const auto median = median_microseconds();
  const auto worst = worst_microseconds();
  if (!median || !worst) return "no latency yet";
  return format_text("latency {} (worst {})", format_time(*median), format_time(*worst));
}

std::string FrameStatistics::rate_and_latency(bool is_lines) const {
  const auto fps = rate();
  return fps ? format_text("{}, {}", format_rate(*fps, is_lines), latency()) : "no rate yet";
}

Json FrameStatistics::json() const {
  return {{"frames", frames_},
          {"missed", missed_},
          {"fps", rate()},
          {"median_latency_us", median_microseconds()},
          {"worst_latency_us", worst_microseconds()}};
}

}  // namespace cli
