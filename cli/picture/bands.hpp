#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cube/description.hpp"

namespace cli {

struct Bands {
  // Red, green and blue, or one for grey; from 0.
  std::vector<uint64_t> indices;
  // They are the light that an eye sees in those colours.
  bool are_visible_light = false;
};

Bands bands_to_show(const Description& image);

}  // namespace cli
