#include "io/tiff/metadata/place.hpp"

#include <algorithm>
#include <cmath>

#include "geometry/keys/values.hpp"

namespace cuvis_cuda::impl::tiff {
namespace {

constexpr uint16_t kPixelIsArea = 1;
constexpr uint16_t kPixelIsPoint = 2;
// Column, line and height in the image, and then on the map.
constexpr size_t kNumbersPerTiePoint = 6;
// The tag starts with two estimates of the model's error.
constexpr size_t kRpcErrors = 2;

std::vector<double> finite_reals(const Directory& directory, Tag tag) {
  std::vector<double> reals = directory.reals(tag);
  if (!std::ranges::all_of(reals, [](double real) { return std::isfinite(real); })) reals.clear();
  return reals;
}

// For a transform whose origin is the centre of the first pixel.
Transform from_corner(Transform from_centre) {
  from_centre.east -= (from_centre.east_per_column + from_centre.east_per_line) / 2;
  from_centre.north -= (from_centre.north_per_column + from_centre.north_per_line) / 2;
  return from_centre;
}

std::optional<Transform> read_transform(const Directory& directory, std::span<const double> ties) {
  const std::vector<double> scale = finite_reals(directory, kModelPixelScale);
  if (scale.size() >= 2 && scale[0] != 0 && scale[1] != 0 && ties.size() >= kNumbersPerTiePoint) {
    // GDAL takes the lines to run southwards even if the scale is negative.
    const double height = std::abs(scale[1]);
    return Transform{ties[3] - ties[0] * scale[0], scale[0], 0,
                     ties[4] + ties[1] * height,   0,        -height};
  }
  const std::vector<double> matrix = finite_reals(directory, kModelTransformation);
  if (matrix.size() != 16) return std::nullopt;
  return Transform{matrix[3], matrix[0], matrix[1], matrix[7], matrix[4], matrix[5]};
}

void write_transform(const Transform& map, DirectoryWriter& tags) {
  if (map.east_per_line == 0 && map.north_per_column == 0 && map.east_per_column != 0 &&
      map.north_per_line < 0) {
    tags.set_reals(kModelPixelScale,
                   std::vector<double>{map.east_per_column, -map.north_per_line, 0});
    tags.set_reals(kModelTiePoints, std::vector<double>{0, 0, 0, map.east, map.north, 0});
    return;
  }
  // clang-format off
  const std::array<double, 16> matrix{map.east_per_column,  map.east_per_line,  0, map.east,
                                      map.north_per_column, map.north_per_line, 0, map.north,
                                      0,                    0,                  0, 0,
                                      0,                    0,                  0, 1};
  // clang-format on
  tags.set_reals(kModelTransformation, matrix);
}

}  // namespace

Place read_place(const Directory& directory) {
  Place place{.system = parse_geo_keys({directory.numbers(kGeoKeyDirectory, UINT16_MAX),
                                        directory.reals(kGeoDoubleParams),
                                        directory.text(kGeoAsciiParams)})};
  const bool counts_from_centre = code_of(place.system, kRasterType) == kPixelIsPoint;
  place.system.erase(kRasterType);

  const std::vector<double> ties = finite_reals(directory, kModelTiePoints);
  place.transform = read_transform(directory, ties);
  if (place.transform && counts_from_centre) place.transform = from_corner(*place.transform);
  const double shift = counts_from_centre ? 0.5 : 0;
  for (size_t at = 0; !place.transform && at + kNumbersPerTiePoint <= ties.size();
       at += kNumbersPerTiePoint) {
    place.tie_points.push_back(
        {ties[at] + shift, ties[at + 1] + shift, ties[at + 3], ties[at + 4]});
  }

  const std::vector<double> rpc = finite_reals(directory, kRpcCoefficients);
  if (rpc.size() == kRpcErrors + kRpcNumbers) place.rpc.assign(rpc.begin() + kRpcErrors, rpc.end());
  return place;
}

void write_place(const Place& place, DirectoryWriter& tags) {
  if (place.transform) write_transform(*place.transform, tags);
  std::vector<double> ties;
  for (const auto& [column, line, east, north] : place.tie_points)
    ties.insert(ties.end(), {column, line, 0, east, north, 0});
  tags.set_reals(kModelTiePoints, ties);

  if (!place.rpc.empty()) {
    std::vector<double> rpc(kRpcErrors + place.rpc.size(), -1);  // the errors are unknown
    std::ranges::copy(place.rpc, rpc.begin() + kRpcErrors);
    tags.set_reals(kRpcCoefficients, rpc);
  }

  GeoKeys keys = place.system;
  if (!keys.empty()) keys[kRasterType] = kPixelIsArea;
  const auto [directory, reals, texts] = to_tags(keys);
  tags.set_numbers(kGeoKeyDirectory, directory);
  tags.set_reals(kGeoDoubleParams, reals);
  tags.set_text(kGeoAsciiParams, texts);
}

std::optional<Transform> parse_geotransform(std::string_view text) {
  std::array<double, 6> numbers{};
  for (double& number : numbers) {
    const auto parsed = envi::parse_number(envi::take_word(text));
    if (!parsed) return std::nullopt;
    number = *parsed;
  }
  // Numbers with decimal commas would give further words.
  if (!envi::take_word(text).empty()) return std::nullopt;
  return std::bit_cast<Transform>(numbers);
}

std::optional<Transform> parse_world_file(std::string_view text) {
  const auto in_file_order = parse_geotransform(text);
  if (!in_file_order) return std::nullopt;
  const auto [a, d, b, e, c, f] = *in_file_order;
  return from_corner({c, a, b, f, d, e});
}

}  // namespace cuvis_cuda::impl::tiff
