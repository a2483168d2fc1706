#include "io/tiff/metadata/place_keys.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/text.hpp"
#include "geometry/keys/values.hpp"
#include "image/georeferencing.hpp"
#include "io/tiff/metadata/coordinate_system.hpp"

namespace cuvis_cuda::impl::tiff {
namespace {

constexpr std::string_view kGeoPointsKey = "geo points";
constexpr std::string_view kRpcKey = "rpc info";
constexpr double kRadiansPerDegree = std::numbers::pi / 180;

std::string_view text_of(const Metadata& keys, std::string_view key) {
  const auto entry = std::ranges::find(keys, key, &MetadataEntry::key);
  return entry == keys.end() ? std::string_view() : entry->value;
}

Items spelled(std::span<const double> numbers) {
  Items items;
  for (const double number : numbers) items.push_back(format_text("{}", number));
  return items;
}

// Stops at the first word that is no number.
std::vector<double> numbers_in(std::string_view list) {
  std::vector<double> numbers;
  while (const auto number = envi::parse_number(envi::take_word(list))) numbers.push_back(*number);
  return numbers;
}

// `map info` is read and written as GDAL does. Its transform scales after rotating, and 180 degrees
// mean that the lines run from south to north.
Transform transform_for(double east, double north, double width, double height, double degrees) {
  if (degrees == 0) return {east, width, 0, north, 0, -height};
  if (std::abs(degrees) == 180) return {east, width, 0, north, 0, height};
  const double sine = std::sin(degrees * kRadiansPerDegree);
  const double cosine = std::cos(degrees * kRadiansPerDegree);
  return {east, cosine * width, sine * width, north, sine * height, -cosine * height};
}

// Returns nothing for a transform that shears, which `map info` cannot express.
KeyValue map_info_of(const Transform& map, const MapSystem& system) {
  double width = map.east_per_column;
  double height = std::abs(map.north_per_line);
  double degrees = map.north_per_line > 0 ? 180 : 0;
  if (map.east_per_line != 0 || map.north_per_column != 0) {
    width = std::hypot(map.east_per_column, map.east_per_line);
    height = std::hypot(map.north_per_column, map.north_per_line);
    degrees = std::atan2(map.east_per_line, map.east_per_column) / kRadiansPerDegree;
    const Transform again = transform_for(map.east, map.north, width, height, degrees);
    const double error = std::hypot(again.north_per_column - map.north_per_column,
                                    again.north_per_line - map.north_per_line,
                                    again.east_per_column - map.east_per_column);
    if (error > 1e-9 * height) return std::nullopt;
  }
  Items items = spelled(std::vector<double>{1, 1, map.east, map.north, width, height});
  items.insert(items.begin(), system.projection);
  items.insert(items.end(), system.details.begin(), system.details.end());
  if (degrees != 0) items.push_back(format_text("rotation={}", degrees));
  return as_list(items);
}

std::optional<Transform> if_finite(const Transform& map) {
  const auto numbers = std::bit_cast<std::array<double, 6>>(map);
  if (std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); })) return map;
  return std::nullopt;
}

std::optional<Transform> transform_in(const Items& items) {
  std::array<double, kPixelHeight + 1> numbers{};
  for (size_t item = kTieX; item <= kPixelHeight; ++item) {
    const auto number = item < items.size() ? envi::parse_number(items[item]) : std::nullopt;
    if (!number) return std::nullopt;
    numbers[item] = *number;
  }
  return if_finite(transform_for(numbers[kEasting] - (numbers[kTieX] - 1) * numbers[kPixelWidth],
                                 numbers[kNorthing] + (numbers[kTieY] - 1) * numbers[kPixelHeight],
                                 numbers[kPixelWidth], numbers[kPixelHeight], rotation_in(items)));
}

// Three points stand for a transform: a corner, and this many pixels along each axis from it.
constexpr double kAxisLength = 1024;

std::vector<TiePoint> tie_points_for(const Transform& map) {
  std::vector<TiePoint> points;
  for (const auto& [column, line] : {std::pair(0.0, 0.0), {kAxisLength, 0.0}, {0.0, kAxisLength}}) {
    points.push_back({column, line,
                      map.east + column * map.east_per_column + line * map.east_per_line,
                      map.north + column * map.north_per_column + line * map.north_per_line});
  }
  return points;
}

std::optional<Transform> transform_through(const std::vector<TiePoint>& points) {
  if (points.size() != 3) return std::nullopt;
  const auto [corner, right, below] = std::tie(points[0], points[1], points[2]);
  if (right.column != corner.column + kAxisLength || right.line != corner.line ||
      below.line != corner.line + kAxisLength || below.column != corner.column) {
    return std::nullopt;
  }
  Transform map{
      0, (right.east - corner.east) / kAxisLength,   (below.east - corner.east) / kAxisLength,
      0, (right.north - corner.north) / kAxisLength, (below.north - corner.north) / kAxisLength};
  map.east = corner.east - corner.column * map.east_per_column - corner.line * map.east_per_line;
  map.north =
      corner.north - corner.column * map.north_per_column - corner.line * map.north_per_line;
  return if_finite(map);
}

// `geo points` count pixels from 1, and give the latitude first.
std::string list_of(const std::vector<TiePoint>& points, bool as_geo_points) {
  std::vector<double> numbers;
  for (const auto& [column, line, east, north] : points) {
    const auto point = as_geo_points ? std::array{column + 1, line + 1, north, east}
                                     : std::array{column, line, east, north};
    numbers.insert(numbers.end(), point.begin(), point.end());
  }
  return as_list(spelled(numbers));
}

std::vector<TiePoint> tie_points_in(std::string_view list, bool are_geo_points) {
  const std::vector<double> numbers = numbers_in(list);
  std::vector<TiePoint> points;
  for (auto rest = std::span(numbers); rest.size() >= 4; rest = rest.subspan(4)) {
    points.push_back(are_geo_points ? TiePoint{rest[0] - 1, rest[1] - 1, rest[3], rest[2]}
                                    : TiePoint{rest[0], rest[1], rest[2], rest[3]});
  }
  return points;
}

// GeoTIFF's own keys say the most, and are used unless the other keys have since been changed.
GeoKeys system_of(const Metadata& keys, const GeoKeys& named) {
  std::string wkt(envi::bare_value(text_of(keys, kWktKey)).empty() ? "" : text_of(keys, kWktKey));
  std::erase_if(wkt, [](char letter) { return letter == '{' || letter == '}' || letter == '\n'; });
  wkt = envi::trimmed(wkt);
  GeoKeys own = geo_keys_in(text_of(keys, kGeoTiffKeysKey));
  own.erase(kRasterType);
  if (!wkt.empty()) return wkt == wkt_in(own) ? own : geo_keys_of_wkt(wkt, named);
  const bool agrees = geo_keys_of(map_system_of(own).value_or(MapSystem{})) == named;
  return named.empty() || agrees ? own : named;
}

}  // namespace

Metadata keys_of(const Place& place) {
  Metadata keys;
  const auto add = [&](std::string_view key, std::string value) {
    keys.push_back({std::string(key), std::move(value)});
  };
  const auto system = map_system_of(place.system);
  const KeyValue map_info =
      place.transform ? map_info_of(*place.transform, system.value_or(MapSystem{})) : std::nullopt;
  const bool has_geo_points = !place.tie_points.empty() && is_geographic_wgs84(place.system);
  if (map_info) {
    add(kMapInfoKey, *map_info);
  } else if (place.transform) {
    add(kTiePointsKey, list_of(tie_points_for(*place.transform), false));
  } else if (!place.tie_points.empty()) {
    add(has_geo_points ? kGeoPointsKey : kTiePointsKey, list_of(place.tie_points, has_geo_points));
  }
  if (!place.rpc.empty()) add(kRpcKey, as_list(spelled(place.rpc)));

  const std::string wkt = wkt_in(place.system);
  const bool has_wkt = !wkt.empty() && wkt.find_first_of("{}") == envi::kNotFound;
  if (has_wkt) add(kWktKey, '{' + wkt + '}');
  const bool is_named =
      (system && (map_info || has_geo_points)) || (has_wkt && place.system.size() == 2);
  if (!place.system.empty() && (!is_named || place.system.contains(kVerticalSystem)))
    add(kGeoTiffKeysKey, to_header_value(place.system));
  return keys;
}

Place place_of(const Metadata& keys, std::vector<std::string>& lost) {
  const auto lose_if_given = [&](std::string_view key) {
    if (!text_of(keys, key).empty()) lost.emplace_back(key);
  };
  const Items map_info = phrases_in(text_of(keys, kMapInfoKey));
  Place place{.transform = transform_in(map_info), .rpc = numbers_in(text_of(keys, kRpcKey))};
  place.rpc.resize(place.rpc.size() < kRpcNumbers ? 0 : kRpcNumbers);
  if (place.rpc.empty()) lose_if_given(kRpcKey);

  if (place.transform) {
    place.system = system_of(
        keys, geo_keys_of({map_info[0], {map_info.begin() + kPixelHeight + 1, map_info.end()}}));
    if (place.system.empty() && envi::normal_key(map_info[0]) != "arbitrary")
      lost.push_back(format_text("coordinate system {}", envi::excerpt(map_info[0])));
    lose_if_given(kGeoPointsKey);
    return place;
  }
  lose_if_given(kMapInfoKey);
  place.tie_points = tie_points_in(text_of(keys, kGeoPointsKey), true);
  place.system = system_of(keys, place.tie_points.empty() ? GeoKeys{} : geographic_wgs84());
  if (!place.tie_points.empty()) return place;
  lose_if_given(kGeoPointsKey);
  place.tie_points = tie_points_in(text_of(keys, kTiePointsKey), false);
  place.transform = transform_through(place.tie_points);
  if (place.transform) place.tie_points.clear();
  return place;
}

bool is_place_key(std::string_view key) {
  constexpr auto kKeys =
      std::to_array({kMapInfoKey, kGeoPointsKey, kRpcKey, kWktKey, kTiePointsKey, kGeoTiffKeysKey});
  return std::ranges::find(kKeys, key) != kKeys.end();
}

}  // namespace cuvis_cuda::impl::tiff
