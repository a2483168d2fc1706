#pragma once

#include <string>

#include "demo/stream.hpp"

namespace cli {

// Publishes a BIP cube line by line, as a line camera would, and draws the newest window beside the
// demo's picture. Throws unless that window holds the last lines that were published.
StreamReport draw_waterfall(const Buffer& cube, const std::string& picture_path);

}  // namespace cli
