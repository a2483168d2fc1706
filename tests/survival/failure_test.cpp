#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "support/driver.hpp"
#include "support/shortage.hpp"
#include "survival/baseline.hpp"
#include "survival/scale.hpp"
#include "survival/scenarios.hpp"
#include "survival/terms.hpp"

using namespace test;
using namespace survival;

namespace {

// Runs the work in a new process, in which nothing of the library has started. Gives its answer.
std::string in_child(const std::function<std::string()>& work) {
  constexpr size_t kRoom = 4096;
  static char* const kAnswer = static_cast<char*>(
      mmap(nullptr, kRoom, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    try {
      std::snprintf(kAnswer, kRoom, "%s", work().c_str());
    } catch (const std::exception& error) {
      std::snprintf(kAnswer, kRoom, "%s", error.what());
    }
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0 ? kAnswer : "the process ended with status " + std::to_string(status);
}

std::string in_this_process(const std::function<std::string()>& work) { return work(); }

// The two ways to start a trial.
struct Start {
  const char* name;
  std::string (*run)(const std::function<std::string()>&);
};
constexpr Start kCold{"as a process's first", in_child};
constexpr Start kWarm{"after others", in_this_process};

std::string baseline_of(const Scenario& scenario, const Start& start) {
  return start.run([&] {
    scenario.run({});
    return footprint_at_rest();
  });
}

// "right", "refused", or what was amiss. `relent` ends the trouble, and says if any came.
std::string trial(const Scenario& scenario, const Calls& troubled,
                  const std::function<bool()>& relent, const Words& causes,
                  const std::string& baseline) {
  std::optional<std::string> refusal;
  try {
    scenario.run(troubled);
  } catch (const Refusal& error) {
    refusal = error.what();
  } catch (const std::exception& error) {
    relent();
    return error.what();
  }
  if (!relent() && !refusal) return "untroubled";
  if (refusal && std::ranges::none_of(causes, [&](auto& cause) { return has(*refusal, cause); })) {
    return "the error lacks its cause: " + *refusal;
  }
  try {
    scenario.run({});
  } catch (const std::exception& error) {
    return std::string("the next attempt failed: ") + error.what();
  }
  const std::string now = footprint_nearest(baseline);
  if (now != baseline) return "left " + now + " instead of " + baseline;
  return refusal ? "refused" : "right";
}

struct Score {
  uint64_t refused = 0;
  uint64_t right = 0;

  void add(const std::string& outcome) {
    if (outcome != "right") REQUIRE_EQ(outcome, "refused");
    ++(outcome == "right" ? right : refused);
  }
};

void fail_each_driver_call(const Scenario& scenario, const Start& start, CUresult result,
                           const Words& causes, unsigned stride) {
  INFO(scenario.name, ", ", std::string(start.name));
  const std::string baseline = baseline_of(scenario, start);
  Score score;
  for (unsigned skip = 0;; skip += stride) {
    CAPTURE(skip);
    const std::string outcome = start.run([&] {
      const uint64_t before = simulator::calls("*");
      simulator::fail("*", result, skip);
      const auto relent = [&] {
        simulator::stop_failing();
        return simulator::calls("*") - before > skip;
      };
      return trial(scenario, {}, relent, causes, baseline);
    });
    if (outcome == "untroubled") break;
    score.add(outcome);
  }
  std::printf("%s, %s: %lu calls failed; %lu errors, %lu right results\n", scenario.name.c_str(),
              start.name, score.refused + score.right, score.refused, score.right);
  CHECK(score.refused > 0);
}

void fail_each_later_driver_call(const Scenarios& scenarios) {
  for (const Scenario& scenario : scenarios) {
    fail_each_driver_call(scenario, kWarm, CUDA_ERROR_OUT_OF_MEMORY,
                          {"CUDA_ERROR_OUT_OF_MEMORY", "has no memory"}, 1);
  }
}

void fail_each_driver_call(const Scenarios& scenarios) {
  const unsigned stride = kIsSanitized ? 13 : 1;
  if (kIsSanitized) std::printf("a sanitized build fails one in %u of the first calls\n", stride);
  simulator::stop_failing();  // loads the driver once for all children
  for (const Scenario& scenario : scenarios) {
    fail_each_driver_call(scenario, kCold, CUDA_ERROR_UNKNOWN, {"CUDA_ERROR_UNKNOWN", "error 999"},
                          stride);
  }
  fail_each_later_driver_call(scenarios);
}

// "untroubled" if the scenario makes fewer calls than that.
std::string starve(const Scenario& scenario, unsigned after_calls, unsigned spare,
                   const std::string& baseline) {
  std::optional<Hoard> hoard;
  unsigned calls = 0;
  const auto count = [&] {
    if (calls++ == after_calls) hoard.emplace(spare);
  };
  const auto relent = [&] {
    hoard.reset();
    return calls > after_calls;
  };
  count();
  // A server that cannot accept is silent, so only the patience ends such a call.
  return trial(scenario, {.patience_ms = 50, .after_each = count}, relent,
               {"ulimit -n", "out of file descriptors"}, baseline);
}

void run_out_of_files(const Scenario& scenario, const Start& start, Score& score) {
  INFO(scenario.name, ", ", std::string(start.name));
  const std::string baseline = baseline_of(scenario, start);
  for (unsigned after_calls = 0, spare = 0;;) {
    CAPTURE(after_calls);
    CAPTURE(spare);
    REQUIRE(spare < 100);
    const std::string outcome =
        start.run([&] { return starve(scenario, after_calls, spare, baseline); });
    if (outcome == "untroubled") return;
    score.add(outcome);
    spare = outcome == "right" ? 0 : spare + 1;
    if (spare == 0) ++after_calls;
  }
}

}  // namespace

TEST_CASE("survival: each driver call of an allocation or a transfer may fail") {
  NEEDS_SIMULATOR();
  Scenarios scenarios = Stage::allocations();
  std::ranges::copy(Stage::transfers(), std::back_inserter(scenarios));
  fail_each_driver_call(scenarios);
}

TEST_CASE("survival: each driver call of a save and a load may fail") {
  NEEDS_SIMULATOR();
  fail_each_driver_call(Stage().files());
}

TEST_CASE("survival: each driver call of an export or an open may fail") {
  NEEDS_SIMULATOR();
  Stage stage;
  fail_each_driver_call(stage.sharing());
  CHECK(stage.is_peer_left_alone());
}

TEST_CASE("survival: each driver call of a publisher or a subscriber may fail") {
  NEEDS_SIMULATOR();
  Stage stage;
  fail_each_driver_call(stage.channels());
  CHECK(stage.is_peer_left_alone());
}

TEST_CASE("survival: each driver call for lines and measurements may fail") {
  NEEDS_SIMULATOR();
  fail_each_later_driver_call(Stage::cameras());
}

TEST_CASE("survival: each driver call of a follower, a recorder or a player may fail") {
  NEEDS_SIMULATOR();
  fail_each_later_driver_call(Stage::background_work());
}

TEST_CASE("survival: each driver call of a conversion may fail") {
  NEEDS_SIMULATOR();
  fail_each_driver_call(Stage::conversions());
}

TEST_CASE("survival: each driver call of a module and its launch may fail") {
  NEEDS_SIMULATOR();
  fail_each_driver_call(Stage::modules());
}

TEST_CASE("survival: file descriptors may run out at any call") {
  NEEDS_NO_UBSAN();
  Stage stage;
  const Scenarios scenarios = stage.all();
  const rlimit few{256, 256};
  REQUIRE(setrlimit(RLIMIT_NOFILE, &few) == 0);
  for (const Start& start : {kCold, kWarm}) {
    // A real driver that has once failed to start is not promised to start later.
    if (on_gpu() && start.run == in_child) continue;
    Score score;
    for (const Scenario& scenario : scenarios) run_out_of_files(scenario, start, score);
    std::printf("%zu scenarios, %s: %lu shortages; %lu errors, %lu right results\n",
                scenarios.size(), start.name, score.refused + score.right, score.refused,
                score.right);
    CHECK(score.refused > 0);
  }
  CHECK(stage.is_peer_left_alone());
}
