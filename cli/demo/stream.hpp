#pragma once

#include <string>

#include "common/json.hpp"
#include "cube/contents.hpp"

namespace cli {

// A streaming part of the demo's output.
struct StreamReport {
  console::Lines lines;
  Json json;
};

// Streams frames made from a BIP cube to two child processes, and kills one of them on the way.
// Each checks every byte against the cube, which it opens with the token. Throws unless the
// survivor gets every frame.
StreamReport stream_to_two_subscribers(const Buffer& cube, const std::string& token);

}  // namespace cli
