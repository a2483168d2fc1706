#pragma once

#include <array>
#include <optional>

#include "io/tiff/directory.hpp"
#include "io/tiff/directory_writer.hpp"
#include "io/tiff/metadata/geo_keys.hpp"

// An image's georeferencing, and its form in GeoTIFF's tags.
namespace cuvis_cuda::impl::tiff {

// Maps pixel coordinates, which are 0 at the image's top left corner, to the map's. The members are
// in the order of GDAL's geotransform.
struct Transform {
  double east;
  double east_per_column;
  double east_per_line;
  double north;
  double north_per_column;
  double north_per_line;

  bool operator==(const Transform&) const = default;
};

// A ground control point.
struct TiePoint {
  double column;
  double line;
  double east;
  double north;

  bool operator==(const TiePoint&) const = default;
};

// The offsets, scales and coefficients of a rational polynomial (RPC) model.
constexpr size_t kRpcNumbers = 90;

// Where an image lies. It has a transform or tie points, never both.
struct Place {
  std::optional<Transform> transform;
  std::vector<TiePoint> tie_points;
  std::vector<double> rpc;
  GeoKeys system;

  bool operator==(const Place&) const = default;
};

Place read_place(const Directory& directory);
void write_place(const Place& place, DirectoryWriter& tags);

// Each returns nothing unless the text has six numbers.
std::optional<Transform> parse_geotransform(std::string_view text);
std::optional<Transform> parse_world_file(std::string_view text);

}  // namespace cuvis_cuda::impl::tiff
