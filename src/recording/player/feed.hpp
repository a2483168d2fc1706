#pragma once

#include "channel/publisher/publisher.hpp"
#include "convert/conversion.hpp"
#include "cuvis_cuda/recording.h"
#include "recording/player/matching.hpp"
#include "recording/player/playlist.hpp"

namespace cuvis_cuda::impl {

// A player's options, with what they point to.
struct PlayerRequest {
  cuvis_cuda_player_options_t options;
  cuvis_cuda_publisher_options_t publisher;
  std::shared_ptr<const Conversion> conversion;
  ProgressCallback progress;  // for the constructors alone
};

// The frames or the lines of a playlist, one after the other. Each is first made ready and then
// published, so that reading does not disturb the pace.
class Feed : Immovable {
 public:
  virtual ~Feed() = default;

  // Frames or lines in one pass.
  virtual uint64_t length() const = 0;
  virtual std::unique_ptr<Publisher> open_channel(const std::string& name) const = 0;

  // `index` is 0, or one more than the last. `progress` may cancel a long read by throwing. The
  // stamp's `restarts` is 1 if the recording was interrupted just before, and else 0.
  virtual Stamp prepare(uint64_t index, const Progress& progress) = 0;
  // It can be repeated after a timeout.
  virtual void publish(const Publisher& publisher, const Publisher::Options& options,
                       Deadline deadline) const = 0;
};

// These check all files, and throw if one is damaged or does not match the first.
std::unique_ptr<Feed> make_frame_feed(Playlist playlist, Device& device,
                                      const PlayerRequest& request);
std::unique_ptr<Feed> make_line_feed(Playlist playlist, Device& device,
                                     const PlayerRequest& request);

}  // namespace cuvis_cuda::impl
