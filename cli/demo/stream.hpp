#pragma once

#include <string>

#include "base/console.hpp"
#include "cube/contents.hpp"

namespace cli {

struct StreamReport {
  console::Lines lines;
  Json json;
};

// Streams frames made from a pixel-interleaved cube to two new processes, which check all their
// bytes against the cube that the token opens, and kills one of them on the way. Throws unless the
// other gets every frame.
StreamReport stream_to_two_subscribers(const Buffer& cube, const std::string& token);

}  // namespace cli
