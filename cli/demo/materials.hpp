#pragma once

#include <cstddef>
#include <cstdint>

namespace cli {

enum class Material : uint8_t {
  kSky,
  kSnow,
  kRock,
  kWater,
  kGrass,
  kConifer,
  kRapeseed,
  kSoil,
  kRedPaint,
  kWhitePaint,
};
constexpr size_t kMaterialCount = 10;

// From 0 to 1, for 350 to 1002 nm. The curves have each material's well-known features, and are no
// measurements.
double reflectance(Material material, double nanometres);

}  // namespace cli
