#pragma once

#include "geometry/description.hpp"
#include "geometry/keys/lists.hpp"

// Each function rewrites the value of one georeferencing key for a crop that starts at pixel (x,
// y), counted from 0. It returns nullopt for a value that it cannot parse.
namespace cuvis_cuda::impl {

constexpr std::string_view kMapInfoKey = "map info";
constexpr std::string_view kWktKey = "coordinate system string";
// These two hold what a GeoTIFF says and ENVI's keys cannot. A tie point is a column and a line,
// from 0, and then the map's coordinates.
constexpr std::string_view kGeoTiffKeysKey = "geotiff keys";
constexpr std::string_view kTiePointsKey = "geotiff tie points";

// The indices of the items of `map info`; item 0 is the projection's name. The key ties one pixel
// (the tie point) to map coordinates.
enum MapItem : uint8_t { kTieX = 1, kTieY, kEasting, kNorthing, kPixelWidth, kPixelHeight };

// Returns the rotation that the items of `map info` give, in degrees, anticlockwise.
double rotation_in(const Items& items);

// Names what the image has only in those two keys, or returns nothing.
std::string georeferencing_that_envi_lacks(const ImageDescription& image);

KeyValue map_info_from(std::string_view value, double x, double y);
KeyValue geo_points_from(std::string_view value, double x, double y);
KeyValue rpc_info_from(std::string_view value, double x, double y);

}  // namespace cuvis_cuda::impl
