#pragma once

#include <cstddef>
#include <cstdint>

namespace cli {

// The materials of the generated landscape.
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

// A synthetic reflectance from 0 to 1, for 350 to 1002 nm. The curves show each material's
// well-known features; they are not measurements.
double reflectance(Material material, double nanometres);

}  // namespace cli
