#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/clock.hpp"
#include "cube/description.hpp"
#include "cuvis_cuda/channel.hpp"

// The "frame ..." header keys, in which `record` stores a frame's metadata for `publish` to replay.
namespace cli {

Clock::time_point time_published(const cuvis_cuda::FrameInfo& frame);

Description with_frame_keys(Description image, const std::string& channel,
                            const cuvis_cuda::FrameInfo& frame);
Description without_frame_keys(Description image);

// The metadata that a replayed frame keeps. It is empty for a file that `record` did not write.
struct RecordedMetadata {
  std::optional<uint64_t> timestamp_ns;
  std::string user_data;
};
// Throws if a key is damaged.
RecordedMetadata read_frame_keys(const Description& image, const std::string& path);

}  // namespace cli
