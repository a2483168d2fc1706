#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/clock.hpp"
#include "cube/description.hpp"
#include "cuvis_cuda/channel.hpp"

// The header keys in which a recorded file keeps what its frame carried beside its pixels.
namespace cli {

Clock::time_point time_published(const cuvis_cuda::FrameInfo& frame);

Description with_notes(Description image, const std::string& channel,
                       const cuvis_cuda::FrameInfo& frame);
Description without_notes(Description image);

// What a replay passes on: nothing for a file that is no recording.
struct Stamp {
  std::optional<uint64_t> timestamp_ns;
  std::string user_data;
};
Stamp stamp_of(const Description& image, const std::string& path);

}  // namespace cli
