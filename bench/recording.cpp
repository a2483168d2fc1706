#include <fcntl.h>
#include <unistd.h>

#include <fstream>

#include "bench.hpp"

namespace bench {
namespace {

namespace cc = cuvis_cuda;

constexpr cc::Geometry kScanLine{1024, 0, 224, cc::Format::kUint16, cc::Layout::kBil};
constexpr uint64_t kScanLineBytes = uint64_t{1024} * 224 * 2;
constexpr uint64_t kScanLines = 1000;
constexpr int kScanRuns = 3;

void require_system(bool has_worked, const std::string& path) {
  if (!has_worked) throw std::system_error(errno, std::generic_category(), path);
}

double time_plain_writes(const std::string& line) {
  const test::TemporaryFolder folder;
  const std::string path = folder / "plain.raw";
  return microseconds_of([&] {
    const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    require_system(file >= 0, path);
    for (uint64_t count = 0; count < kScanLines; ++count) {
      require_system(write(file, line.data(), line.size()) == std::ssize(line), path);
    }
    require_system(fsync(file) == 0 && close(file) == 0, path);
  });
}

// From publishing the first line until the whole scan is on the disk.
double time_recording(const cc::Publisher& belt, const std::string& name, const std::string& line) {
  const test::TemporaryFolder folder;
  const cc::Recorder recorder(name, folder.path(), {.count = kScanLines});
  const double time = microseconds_of([&] {
    for (uint64_t count = 0; count < kScanLines; ++count)
      belt.publish_from(line.data(), line.size());
    recorder.wait();
  });
  std::ifstream scan(folder / "scan.raw", std::ios::binary);
  std::string last(line.size(), '\0');
  scan.seekg((kScanLines - 1) * kScanLineBytes).read(last.data(), std::ssize(last));
  if (last != line) throw std::runtime_error("the recorded scan differs from its lines");
  return time;
}

}  // namespace

void measure_recording(Report& report, int device) {
  const std::string name = "bench-belt-" + std::to_string(getpid());
  const std::string line = test::pattern(kScanLineBytes, 1);
  const cc::Publisher belt(name, device, {kScanLine});
  // A camera's channel has been round its slots long before a recording starts.
  for (uint32_t slot = belt.info().slots; slot > 0; --slot)
    belt.publish_from(line.data(), line.size());
  const auto rate = [](double microseconds) { return 1e6 * kScanLines / microseconds; };
  report.add({.name = "recording lines of 1024 x 224",
              .floor_name = "plain writes and one flush",
              .figures = compare([&] { return rate(time_recording(belt, name, line)); },
                                 [&] { return rate(time_plain_writes(line)); }, kScanRuns, 1),
              .unit = "a second"});
}

}  // namespace bench
