#include "live/meter.hpp"

#include <algorithm>

namespace cli {
namespace {

int64_t to_three_digits(int64_t number) {
  int64_t unit = 1;
  while (number / unit >= 1000) unit *= 10;
  return number / unit * unit;
}

std::string readable_time(double microseconds) {
  if (microseconds < 1e3) return text("{:.3g} us", microseconds);
  if (microseconds < 1e6) return text("{:.3g} ms", microseconds / 1e3);
  return text("{:.1f} s", microseconds / 1e6);
}

}  // namespace

void Meter::add(const Arrival& arrival) {
  ++frames_;
  missed_ += arrival.missed;
  if (arrival.latency)
    ++latencies_[to_three_digits(std::max<int64_t>(arrival.latency->count(), 0))];
  if (arrival.since_previous) {
    periods_ += 1 + arrival.missed;
    periods_length_ += *arrival.since_previous;
  }
}

std::optional<double> Meter::rate() const {
  if (periods_length_.count() <= 0) return std::nullopt;
  return static_cast<double>(periods_) / Seconds(periods_length_).count();
}

std::optional<double> Meter::median_microseconds() const {
  uint64_t total = 0;
  for (const auto& [nanoseconds, count] : latencies_) total += count;
  uint64_t passed = 0;
  for (const auto& [nanoseconds, count] : latencies_) {
    passed += count;
    if (2 * passed >= total) return static_cast<double>(nanoseconds) / 1e3;
  }
  return std::nullopt;
}

std::optional<double> Meter::worst_microseconds() const {
  if (latencies_.empty()) return std::nullopt;
  return static_cast<double>(latencies_.rbegin()->first) / 1e3;
}

std::string Meter::latency() const {
  const auto median = median_microseconds();
  const auto worst = worst_microseconds();
  if (!median || !worst) return "no latency yet";
  return text("latency {} (worst {})", readable_time(*median), readable_time(*worst));
}

std::string Meter::rate_and_latency() const {
  const auto fps = rate();
  return fps ? text("{:.1f} fps, {}", *fps, latency()) : "no rate yet";
}

Json::Members Meter::json() const {
  return {{"frames", frames_},
          {"missed", missed_},
          {"fps", rate()},
          {"median_latency_us", median_microseconds()},
          {"worst_latency_us", worst_microseconds()}};
}

}  // namespace cli
