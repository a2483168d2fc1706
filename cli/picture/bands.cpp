#include "picture/bands.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace cli {
namespace {

using Indices = std::vector<uint64_t>;

Indices nearest_to_primaries(std::span<const double> wavelengths) {
  constexpr double kTolerance = 40;
  Indices indices;
  for (const double primary : {640, 550, 460}) {
    const auto distance = [&](double nanometres) { return std::abs(nanometres - primary); };
    const auto nearest = std::ranges::min_element(wavelengths, {}, distance);
    if (nearest == wavelengths.end() || distance(*nearest) > kTolerance) return {};
    indices.push_back(static_cast<uint64_t>(nearest - wavelengths.begin()));
  }
  return indices;
}

// A header counts bands from 1.
Indices default_bands(const Description& image) {
  std::string list = header_value(image, "default bands");
  std::ranges::replace_if(
      list, [](char letter) { return letter == '{' || letter == ',' || letter == '}'; }, ' ');
  std::istringstream numbers(list);
  Indices indices;
  for (double number = 0; numbers >> number;) {
    if (number < 1 || number > static_cast<double>(image.geometry.channels)) return {};
    indices.push_back(static_cast<uint64_t>(number) - 1);
  }
  return indices.size() == 1 || indices.size() == 3 ? indices : Indices{};
}

}  // namespace

Bands bands_to_show(const Description& image) {
  const uint64_t count = image.geometry.channels;
  if (count == 1) return {{0}};
  if (auto near = nearest_to_primaries(image.wavelengths); !near.empty()) return {near, true};
  if (auto named = default_bands(image); !named.empty()) return {named};
  return {{count * 5 / 6, count / 2, count / 6}};
}

}  // namespace cli
