#include "image/georeferencing.hpp"

#include <cmath>
#include <numbers>

#include "geometry/keys/values.hpp"

namespace cuvis_cuda::impl {
namespace {

bool move_tie_pixel(Items& items, double x, double y) {
  return items.size() > kTieY && add_to(items[kTieX], -x) && add_to(items[kTieY], -y);
}

// Shifts the tie point's map coordinates, for a rotated map. Moving the tie pixel would be wrong
// there, since GDAL does not rotate the offset from that pixel to the corner. The shift follows
// GDAL's geotransform, which scales after rotating, and takes 180 degrees to mean that the lines
// run from south to north.
bool move_tie_coordinates(Items& items, double degrees, double x, double y) {
  if (items.size() <= kPixelHeight) return false;
  const auto width = envi::parse_number(items[kPixelWidth]);
  const auto height = envi::parse_number(items[kPixelHeight]);
  const double angle = degrees * std::numbers::pi / 180;
  const bool is_flipped = std::abs(degrees) == 180;
  const double east = is_flipped ? x : x * std::cos(angle) + y * std::sin(angle);
  const double north = is_flipped ? y : x * std::sin(angle) - y * std::cos(angle);
  return width && height && add_to(items[kEasting], east * *width) &&
         add_to(items[kNorthing], north * *height);
}

}  // namespace

// Only GDAL's spelling is recognized. For any
// other spelling a crop moves the tie pixel, which is right both for GDAL, which sees no
// rotation, and for a reader that rotates about that pixel.
double rotation_in(const Items& items) {
  constexpr std::string_view kName = "rotation=";
  double degrees = 0;
  for (std::string_view item : items) {
    if (!item.starts_with(kName)) continue;
    item.remove_prefix(kName.size());
    degrees = envi::parse_number(envi::take_word(item)).value_or(0);
  }
  return degrees;
}

KeyValue map_info_from(std::string_view value, double x, double y) {
  Items items = phrases_in(value);
  const double degrees = rotation_in(items);
  const bool has_moved =
      degrees == 0 ? move_tie_pixel(items, x, y) : move_tie_coordinates(items, degrees, x, y);
  return has_moved ? KeyValue(as_list(items)) : std::nullopt;
}

// Each point is x, y, latitude and longitude. Points outside the crop remain valid, so they stay.
KeyValue geo_points_from(std::string_view value, double x, double y) {
  Items items = words_in(value);
  if (items.size() % 4 != 0) return std::nullopt;
  for (size_t point = 0; point < items.size(); point += 4) {
    if (!add_to(items[point], -x) || !add_to(items[point + 1], -y)) return std::nullopt;
  }
  return as_list(items);
}

// The first two numbers are the line and sample offsets of the rational polynomial (RPC) model.
KeyValue rpc_info_from(std::string_view value, double x, double y) {
  constexpr size_t kModelNumbers = 90;
  Items items = words_in(value);
  if (items.size() < kModelNumbers || !add_to(items[0], -y) || !add_to(items[1], -x)) {
    return std::nullopt;
  }
  return as_list(items);
}

std::string georeferencing_that_envi_lacks(const ImageDescription& image) {
  if (image.find(kTiePointsKey) != nullptr) return "control points or sheared grid";
  if (image.find(kGeoTiffKeysKey) == nullptr || image.find(kWktKey) != nullptr) return "";
  const std::string* map_info = image.find(kMapInfoKey);
  const bool is_named = map_info != nullptr && !map_info->starts_with("{Arbitrary");
  return is_named ? "vertical coordinate system" : "coordinate system";
}

}  // namespace cuvis_cuda::impl
