#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cube/description.hpp"

namespace cli {

// The bands that a picture shows.
struct Bands {
  // Red, green and blue, or one for grey; from 0.
  std::vector<uint64_t> indices;
  // Whether the bands' wavelengths really are red, green and blue.
  bool are_visible_light = false;
};

Bands bands_to_show(const Description& image);

}  // namespace cli
