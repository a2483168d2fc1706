#include <bit>
#include <cstring>

#include "cuvis_cuda.hpp"
#include "reader.hpp"

namespace bench {
namespace {

using namespace cuvis_cuda;

constexpr Geometry kScan{1024, 0, 224, Format::kUint16, Layout::kBil};
constexpr uint64_t kLineBytes = kScan.width * kScan.channels * 2;
// A camera's driver fills a ring of buffers, which together are larger than a core's cache.
constexpr uint64_t kCameraLines = 64;
constexpr uint64_t kLinesInRun = 1024;
constexpr int kRateRuns = 11;
constexpr uint32_t kTallWindow = 512;
constexpr int kWindowRuns = 61;
// Long enough for the earlier lines to complete, and for the reader to fall asleep.
constexpr std::chrono::milliseconds kLastLinePause{2};

// A line camera with pageable memory, and the reader that subscribes to its channels.
class Camera {
 public:
  // A line channel with default settings, and the reader's EVERY subscriber to it.
  struct Belt {
    Publisher publisher;
    int64_t subscriber;
  };

  explicit Camera(int device) : device_(device), reader_(device, folder_ / "flags") {}

  Belt connect(bool spins, uint32_t window, uint32_t step) {
    const std::string name = fresh_channel_name();
    return {Publisher(name, device_, {kScan}),
            reader_.ask("subscribe", name, spins, CUVIS_CUDA_POLICY_EVERY, window, step)};
  }
  void disconnect() { reader_.ask("unsubscribe"); }

  // From the first line's publish until the subscriber has received the last.
  Trial publishing(const Belt& belt) {
    return [&] {
      reader_.tell("await_frames", belt.subscriber, kLinesInRun);
      return until_answer([] {},
                          [&] {
                            for (uint64_t line = 0; line < kLinesInRun; ++line)
                              belt.publisher.publish_from(pixels_of(line), kLineBytes);
                          });
    };
  }

  // The same lines go round a ring of the channel's size, with no one to tell.
  Trial bare_copies(const Buffer& ring) {
    const bool is_host = device_ == CUVIS_CUDA_DEVICE_HOST;
    const auto upload = is_host ? nullptr : DRIVER(cuMemcpyHtoD, 3020);
    return [=, this, start = static_cast<char*>(const_cast<void*>(ring.data())), size = ring.size(),
            offset = uint64_t{0}]() mutable {
      return microseconds_of([&] {
        for (uint64_t line = 0; line < kLinesInRun; ++line, offset = (offset + kLineBytes) % size) {
          if (is_host) {
            std::memcpy(start + offset, pixels_of(line), kLineBytes);
          } else {
            check(upload(std::bit_cast<CUdeviceptr>(start + offset), pixels_of(line), kLineBytes));
          }
        }
        synchronize(device_);
      });
    };
  }

  // From the publish of a step's last line until the subscriber has the window that ends with it.
  Trial last_line(const Belt& belt) {
    return [&] {
      reader_.tell("await_frame", belt.subscriber, 0);
      return until_answer(
          [&] {
            for (uint64_t line = 1; line < kTallWindow; line += kCameraLines) {
              belt.publisher.publish_from(pixels_of(0),
                                          std::min(kCameraLines, kTallWindow - line) * kLineBytes);
            }
            pass_time(kLastLinePause);
          },
          [&] { belt.publisher.publish_from(pixels_of(0), kLineBytes); });
    };
  }

  void pass_one_line(const Belt& belt) {
    reader_.tell("await_frames", belt.subscriber, 1);
    until_answer([] {}, [&] { belt.publisher.publish_from(pixels_of(0), kLineBytes); });
  }

 private:
  const char* pixels_of(uint64_t line) const { return &pixels_[line % kCameraLines * kLineBytes]; }

  double until_answer(const std::function<void()>& prepare, const std::function<void()>& send) {
    reader_.await_waiting();
    prepare();
    const int64_t start = now_ns();
    send();
    return static_cast<double>(reader_.answer() - start) / 1000;
  }

  int device_;
  test::TemporaryFolder folder_;
  Reader reader_;
  std::string pixels_ = test::pattern(kCameraLines * kLineBytes, 5);
};

void measure_line_rate(Report& report, Camera& camera, int device) {
  const Camera::Belt belt = camera.connect(false, 0, 0);
  const Buffer ring = allocate(device, belt.publisher.info().slots * kLineBytes);
  const Pair times = compare(camera.publishing(belt), camera.bare_copies(ring), kRateRuns);
  const auto rate = [](const Figure& time) { return Figure{kLinesInRun * 1e6 / time.median}; };
  report.add({.name = "lines of 1024 x 224 from pageable memory to a subscriber",
              .floor_name = device == CUVIS_CUDA_DEVICE_HOST ? "memcpy" : "cuMemcpyHtoD",
              .figures = {rate(times.ours), rate(times.floor)},
              .unit = "a second"});
  camera.disconnect();
}

// Both subscribers have the same step, so their publishers do the same work before the last line.
void measure_last_line(Report& report, Camera& camera, bool spins) {
  const Camera::Belt tall = camera.connect(spins, kTallWindow, kTallWindow);
  const Camera::Belt flat = camera.connect(spins, 1, kTallWindow);
  camera.pass_one_line(flat);
  report.add(
      {std::string("last line to a window of 512 in hand, ") + (spins ? "spinning" : "asleep"),
       "a window of 1", compare(camera.last_line(tall), camera.last_line(flat), kWindowRuns)});
  camera.disconnect();
}

}  // namespace

void measure_lines(Report& report, int device) {
  Camera camera(device);
  measure_line_rate(report, camera, device);
  measure_last_line(report, camera, true);
  measure_last_line(report, camera, false);
}

}  // namespace bench
