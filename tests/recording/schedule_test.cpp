#include "recording/player/schedule.hpp"

#include <doctest/doctest.h>

namespace {

using namespace std::chrono_literals;
using cuvis_cuda::impl::Schedule;

constexpr Schedule::Time kStart(1h);

}  // namespace

TEST_CASE("recording: a day of frames that are each a little late ends on time") {
  constexpr Schedule::Seconds kPeriod(1.0L / 30);
  Schedule schedule;
  auto due = schedule.next_due(kStart, kPeriod);
  CHECK(due == kStart);
  for (int frame = 0; frame < 30 * 86400; ++frame) due = schedule.next_due(due + 3ms, kPeriod);
  CHECK(std::chrono::abs(due - (kStart + 24h)) < 1us);
}

TEST_CASE("recording: the schedule makes up for a short delay") {
  Schedule schedule;
  schedule.next_due(kStart, 10ms);
  CHECK(schedule.next_due(kStart + 45ms, 10ms) == kStart + 10ms);
  CHECK(schedule.next_due(kStart + 46ms, 7ms) == kStart + 17ms);
}

TEST_CASE("recording: after a stall the schedule goes on without a burst") {
  Schedule schedule;
  schedule.next_due(kStart, 10ms);
  CHECK(schedule.next_due(kStart + 5s, 10ms) == kStart + 5s);
  CHECK(schedule.next_due(kStart + 5s, 10ms) == kStart + 5s + 10ms);
}
