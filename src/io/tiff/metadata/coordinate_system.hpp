#pragma once

#include <optional>

#include "geometry/keys/lists.hpp"
#include "io/tiff/metadata/geo_keys.hpp"

// Translating between GeoTIFF's keys and the two ways in which ENVI names a coordinate system.
namespace cuvis_cuda::impl::tiff {

// The items of `map info` that name the system: the first, and those after the six numbers.
struct MapSystem {
  std::string projection = "Arbitrary";
  Items details;
};

// Both know latitude and longitude, and UTM in metres, on WGS-84, NAD83 and NAD27.
std::optional<MapSystem> map_system_of(const GeoKeys& keys);
GeoKeys geo_keys_of(const MapSystem& system);

// The keys for well-known text (WKT). `named` are those that `map info` gives, if any.
GeoKeys geo_keys_of_wkt(std::string_view wkt, const GeoKeys& named);
// Empty unless the keys hold such text.
std::string wkt_in(const GeoKeys& keys);

bool is_geographic_wgs84(const GeoKeys& keys);
GeoKeys geographic_wgs84();

}  // namespace cuvis_cuda::impl::tiff
