#include "live/frame_scheduler.hpp"

#include <doctest/doctest.h>

namespace {

using namespace std::chrono_literals;

constexpr cli::Clock::time_point kStart(1h);

}  // namespace

TEST_CASE("a day of frames that are each a little late ends on time") {
  cli::FrameScheduler scheduler(cli::Seconds(1.0 / 30));
  auto due = scheduler.next_due(kStart);
  CHECK(due == kStart);
  for (int frame = 0; frame < 30 * 86400; ++frame) due = scheduler.next_due(due + 3ms);
  CHECK(due == kStart + 24h);
}

TEST_CASE("the scheduler makes up for a short delay") {
  cli::FrameScheduler scheduler(10ms);
  scheduler.next_due(kStart);
  CHECK(scheduler.next_due(kStart + 45ms) == kStart + 10ms);
  CHECK(scheduler.next_due(kStart + 46ms) == kStart + 20ms);
}

TEST_CASE("after a stall the scheduler goes on without a burst") {
  cli::FrameScheduler scheduler(10ms);
  scheduler.next_due(kStart);
  CHECK(scheduler.next_due(kStart + 5s) == kStart + 5s);
  CHECK(scheduler.next_due(kStart + 5s) == kStart + 5s + 10ms);
}
