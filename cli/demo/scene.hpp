#pragma once

#include <string>

namespace cli {

// Writes the landscape as a BSQ ENVI file of 410 x 410 x 164 uint16. Returns the checksum that the
// cube must have after loading, which reorders it to BIP.
std::string write_scene(const std::string& header_path);

}  // namespace cli
