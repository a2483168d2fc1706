#pragma once

#include <array>

#include "demo/materials.hpp"

namespace cli {

constexpr int kLandscapeSize = 410;

// The mixture of materials in one pixel.
struct Mixture {
  // How much each Material adds: its share of the pixel times the light on it.
  std::array<double, kMaterialCount> weights{};
  // A rainbow adds light of nearly one wavelength.
  double rainbow_strength = 0;
  double rainbow_nanometres = 0;
};

// Mountains, a lake, fields and a barn, under a rainbow and a balloon; y runs downwards.
Mixture landscape_at(double x, double y);

}  // namespace cli
