#pragma once

#include <future>
#include <optional>
#include <string>

#include "base/clock.hpp"
#include "base/json.hpp"
#include "cube/contents.hpp"

namespace cli {

// Keeps a picture of the newest frame. It draws on a thread of its own, so that drawing shows in
// neither latency nor misses.
class Painter {
 public:
  // One is being drawn, and one is next.
  static constexpr uint32_t kFramesHeld = 2;

  struct Drawing {
    std::string summary;
    Json json;
  };

  // A path that cannot be written fails here.
  Painter(std::string path, Seconds interval);

  // Takes a newer frame, if there is one, and starts a drawing if one is due. Throws what the last
  // drawing threw.
  void update(Buffer frame);
  // Draws the last frame. Empty if there never was one.
  std::optional<Drawing> finish();

 private:
  std::string path_;
  Seconds interval_;
  Buffer undrawn_;
  std::optional<Clock::time_point> started_at_;
  std::future<Drawing> under_way_;
  std::optional<Drawing> last_;
};

}  // namespace cli
