#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

// GeoTIFF's keys, which describe a coordinate system.
namespace cuvis_cuda::impl::tiff {

using GeoValue = std::variant<uint16_t, std::vector<double>, std::string>;
using GeoKeys = std::map<uint16_t, GeoValue>;

enum GeoKey : uint16_t {
  kModelType = 1024,
  kRasterType = 1025,
  kGeographicSystem = 2048,
  kProjectedSystem = 3072,
  kProjectedCitation = 3073,
  kProjection = 3074,
  kLinearUnit = 3076,
  kVerticalSystem = 4096,
};

// Returns 0 unless the key holds a code.
uint16_t code_of(const GeoKeys& keys, GeoKey key);

// The values of the three tags that hold the keys.
struct GeoKeyTags {
  std::vector<uint64_t> directory;
  std::vector<double> reals;
  std::string texts;
};

// Skips a key whose value lies outside its tag.
GeoKeys parse_geo_keys(const GeoKeyTags& tags);
// Throws if the values are too long for the tags.
GeoKeyTags to_tags(const GeoKeys& keys);

// The keys as the value of a header key: "{1024 code 1, 2057 real 6378137, 1026 text Europa}".
std::string to_header_value(const GeoKeys& keys);
// Skips what has another form.
GeoKeys geo_keys_in(std::string_view header_value);

}  // namespace cuvis_cuda::impl::tiff
