#include "demo/waterfall.hpp"

#include <algorithm>
#include <random>

#include "common/interrupt.hpp"
#include "live/waiting.hpp"
#include "picture/picture.hpp"

namespace cli {
namespace {

constexpr uint64_t kMaxWindowLines = 256;
constexpr uint64_t kMaxWindowSize = uint64_t{48} << 20;
constexpr Seconds kWindowTimeout(60);

// "x.png" becomes "x-waterfall.png".
std::string waterfall_path(std::string path) { return path.insert(path.rfind('.'), "-waterfall"); }

}  // namespace

StreamReport draw_waterfall(const Buffer& cube, const std::string& picture_path) {
  Description line = cube.description();
  const uint64_t height = std::exchange(line.geometry.height, 0);
  const uint64_t line_size = cube.size() / height;
  const auto window = static_cast<uint32_t>(
      std::clamp<uint64_t>(kMaxWindowSize / line_size, 1, std::min(height, kMaxWindowLines)));
  const uint64_t lines = std::min<uint64_t>(height, uint64_t{2} * window);

  const std::string name = format_text("demo-lines-{:08x}", std::random_device()());
  const cuvis_cuda::Publisher publisher(
      name, cube.device(), line,
      {.slots = 4 * window + 4, .backend = cube.info().backend, .live = true});
  const cuvis_cuda::Subscriber subscriber(name, {.window = window, .step = 1});
  for (uint64_t index = 0; index < lines; ++index) {
    interrupt::throw_if_caught();
    publisher.publish_from(static_cast<const std::byte*>(cube.data()) + index * line_size,
                           line_size);
  }
  Buffer newest;
  const uint64_t first = lines - window;
  while (!newest || frame_info(newest).sequence <= first) {
    wait_for("a window", kWindowTimeout, [&] { newest = subscriber.receive(kPollInterval); });
  }
  if (checksum(newest) != checksum(cube.slice(first * line_size, window * line_size))) {
    throw Failure("mismatch", "a window holds other bytes than the lines that were published");
  }

  Picture picture(newest, waterfall_path(picture_path));
  picture.save();
  return {{row("line scan", format_text("{} one by one; the newest {} as one window, with every "
                                        "byte right",
                                        format_count(lines, "line"), window)),
           row("waterfall", picture.summary())},
          {{"lines", lines}, {"window", window}, {"picture", picture.json()}}};
}

}  // namespace cli
