#include "demo/materials.hpp"

#include <cmath>

namespace cli {

double reflectance(Material material, double nanometres) {
  const auto peak = [&](double centre, double width) {
    return std::exp(-std::pow((nanometres - centre) / width, 2));
  };
  const auto edge = [&](double centre, double width) {
    return 1 / (1 + std::exp((centre - nanometres) / width));
  };
  // Chlorophyll leaves a green peak and the red edge; the water in a leaf absorbs at 970 nm.
  const double green_peak = peak(550, 42) - (0.1 * peak(675, 25));
  const double red_edge = edge(718, 11) * (1 - (0.12 * peak(970, 35)));

  switch (material) {
    case Material::kSky:  // Rayleigh scattering, less the oxygen line at 761 nm
      return 0.72 * std::pow(460 / nanometres, 4) * edge(420, 22) * (1 - (0.5 * peak(761, 5)));
    case Material::kSnow:
      return 0.92 - (0.25 * edge(930, 60));
    case Material::kRock:
      return 0.17 + (0.08 * edge(560, 90));
    case Material::kWater:
      return 0.004 + (0.13 * peak(490, 85));
    case Material::kGrass:
      return 0.05 + (0.16 * green_peak) + (0.04 * edge(520, 15)) + (0.48 * red_edge);
    case Material::kConifer:
      return 0.018 + (0.055 * green_peak) + (0.3 * red_edge);
    case Material::kRapeseed:  // carotenoids absorb below 500 nm
      return 0.035 + (0.52 * edge(515, 11)) - (0.08 * peak(678, 16)) + (0.14 * red_edge);
    case Material::kSoil:  // iron oxide absorbs blue, and near 900 nm
      return 0.05 + (0.2 * edge(575, 40)) + (0.12 * edge(760, 80)) - (0.04 * peak(900, 60));
    case Material::kRedPaint:
      return 0.035 + (0.62 * edge(600, 11));
    case Material::kWhitePaint:  // titanium dioxide absorbs ultraviolet
      return 0.06 + (0.82 * edge(400, 9));
  }
  return 0;
}

}  // namespace cli
