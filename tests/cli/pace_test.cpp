#include "live/pace.hpp"

#include <doctest/doctest.h>

namespace {

using namespace std::chrono_literals;

constexpr cli::Clock::time_point kStart(1h);

}  // namespace

TEST_CASE("a day of frames that are each a little late ends on time") {
  cli::Pace pace(cli::Seconds(1.0 / 30));
  auto due = pace.next(kStart);
  CHECK(due == kStart);
  for (int frame = 0; frame < 30 * 86400; ++frame) due = pace.next(due + 3ms);
  CHECK(due == kStart + 24h);
}

TEST_CASE("the pace makes up for a short delay") {
  cli::Pace pace(10ms);
  pace.next(kStart);
  CHECK(pace.next(kStart + 45ms) == kStart + 10ms);
  CHECK(pace.next(kStart + 46ms) == kStart + 20ms);
}

TEST_CASE("after a stall the pace goes on without a burst") {
  cli::Pace pace(10ms);
  pace.next(kStart);
  CHECK(pace.next(kStart + 5s) == kStart + 5s);
  CHECK(pace.next(kStart + 5s) == kStart + 5s + 10ms);
}
