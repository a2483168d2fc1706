#pragma once

#include <future>
#include <optional>
#include <string>

#include "common/clock.hpp"
#include "common/json.hpp"
#include "cube/contents.hpp"

namespace cli {

// A PNG file that shows the newest frame. It is drawn on a thread of its own, so that drawing adds
// no latency and causes no missed frames.
class LivePicture {
 public:
  // The frame that is being drawn, and the one that waits.
  static constexpr uint32_t kFramesHeld = 2;

  // A finished picture's description, for the text and the JSON output.
  struct Drawing {
    std::string summary;
    Json json;
  };

  // Throws if the path cannot be written.
  LivePicture(std::string path, Seconds interval);

  // Takes a newer frame, or an empty buffer, and starts a drawing if one is due. Throws if the
  // previous drawing failed.
  void update(Buffer frame);
  // Draws the last frame. Returns nothing if no frame ever arrived.
  std::optional<Drawing> finish();

 private:
  std::string path_;
  Seconds interval_;
  Buffer pending_frame_;
  std::optional<Clock::time_point> started_at_;
  std::future<Drawing> drawing_;
  std::optional<Drawing> last_;
};

}  // namespace cli
