#pragma once

#include <string>

namespace cli {

// Writes the landscape as an ENVI cube of 410 x 410 x 164 uint16, band by band. Returns the
// checksum that it has once it is interleaved by pixel.
std::string write_scene(const std::string& header_path);

}  // namespace cli
