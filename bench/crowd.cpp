#include <algorithm>
#include <csignal>
#include <deque>
#include <thread>

#include "cuvis_cuda.hpp"
#include "reader.hpp"

namespace bench {
namespace {

using namespace cuvis_cuda;

constexpr size_t kProcesses = 8;
constexpr int kCrowdRuns = 301;
// Long enough for all the subscribers to take a frame, free it and fall asleep again.
constexpr std::chrono::milliseconds kCrowdPause{2};

double used_mib(int device) {
  const uint64_t used = device_properties(device).total_memory - available_memory(device);
  return static_cast<double>(used) / test::kMiB;
}

// The readers have started CUDA, so their contexts are not counted.
void measure_memory(Report& report, int device, std::deque<Reader>& readers) {
  trim(device);
  const double before = used_mib(device);
  const std::string name = fresh_channel_name();
  const Publisher publisher(name, device, {kCube}, {.slots = 2 + 2 * kProcesses});
  std::vector<double> used;
  for (Reader& reader : readers) {
    reader.ask("subscribe", name, false, CUVIS_CUDA_POLICY_LATEST, 0, 0);
    used.push_back(used_mib(device) - before);
  }
  report.add({.name = "GPU memory of a channel with 8 subscribers",
              .floor_name = "with 1",
              .figures = {{used.back()}, {used.front()}},
              .unit = "MiB"});
}

void measure_publishers_cost(Report& report, int device, std::deque<Reader>& readers, Flag& flag) {
  const std::string name = fresh_channel_name();
  const Publisher publisher(name, device, {{1000, 1000, 1, Format::kUint8}}, {.slots = 2 + 2 * 64});
  const auto after_pause = [](auto work) {
    return [work] {
      pass_time(kCrowdPause);
      return microseconds_of(work);
    };
  };
  const auto publish = [&] {
    Buffer slot = publisher.acquire();
    publisher.publish(slot, {.complete = true});
  };
  size_t attached = 0;
  for (const size_t wanted : {1U, 8U, 64U}) {
    for (; attached < wanted; ++attached) readers[attached % kProcesses].ask("crowd", name, 1);
    report.add({"acquire and publish, " + std::to_string(wanted) + " asleep",
                "futex wake of as many",
                compare(after_pause(publish), after_pause([&] { flag.raise(true); }), kCrowdRuns)});
  }
}

// Each reader in turn holds all the slots of a channel, and is killed.
void measure_kills(Report& report, int device, std::deque<Reader>& readers) {
  Pair worst{};
  for (Reader& reader : readers) {
    const std::string name = fresh_channel_name();
    const Publisher publisher(name, device, {kCube}, {.slots = 4});
    reader.ask("subscribe", name, false, CUVIS_CUDA_POLICY_EVERY, 0, 0);
    for (int frame = 0; frame < 4; ++frame) {
      Buffer slot = publisher.acquire();
      publisher.publish(slot, {.complete = true});
    }
    const double until_slot = microseconds_of([&] {
      reader.signal(SIGKILL);
      publisher.acquire(std::chrono::seconds(10));
    });
    const double until_end = until_slot + microseconds_of([&] { reader.finish(); });
    worst.ours.median = std::max(worst.ours.median, until_slot / 1000);
    worst.floor.median = std::max(worst.floor.median, until_end / 1000);
  }
  report.add({.name = "kill of a subscriber to its slot acquired, worst of 8",
              .floor_name = "to the process's end",
              .figures = worst,
              .unit = "ms"});
}

}  // namespace

void measure_crowd(Report& report, int device) {
  const test::TemporaryFolder folder;
  Flags& flags = flags_in(folder / "flags");
  std::deque<Reader> readers;
  while (readers.size() < kProcesses) readers.emplace_back(device, folder / "flags");
  for (Reader& reader : readers) reader.ask("start");
  if (device != CUVIS_CUDA_DEVICE_HOST) measure_memory(report, device, readers);
  measure_publishers_cost(report, device, readers, flags.frame_for_crowd);
  measure_kills(report, device, readers);
}

}  // namespace bench
