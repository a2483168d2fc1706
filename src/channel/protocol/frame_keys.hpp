#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "channel/protocol/frame_format.hpp"
#include "cuvis_cuda/channel.h"

// The header keys that belong to one frame, and travel beside it in the publisher's control block.
// Each is encoded as its image's number in one byte, and two null-terminated strings.
namespace cuvis_cuda::impl {

// The encoded keys of a frame.
struct FrameKeys {
  std::string bytes;
  // The first key of the source images that had no room, if any.
  std::string left_out;
};

// Encodes the keys that the options give, and those in which the frame's source images differ from
// the channel's. `sources` is empty, or has one image for each of the format's. Throws if the
// options' keys are invalid or past the limits.
FrameKeys encode_frame_keys(const FrameFormat& format, const cuvis_cuda_publish_options_t& options,
                            std::span<const KeyedImage> sources);

// Returns the descriptions of the format's images, with the frame's keys in them.
std::vector<FrameFormat::Description> describe_with_keys(const FrameFormat& format,
                                                         std::string_view keys);

}  // namespace cuvis_cuda::impl
