#include "geometry/keys/names.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "geometry/keys/values.hpp"

namespace cuvis_cuda::impl {
namespace {

// The keys that ENVI defines.
constexpr auto kEnviKeys = std::to_array<std::string_view>({"acquisition time",
                                                            "band names",
                                                            "bands",
                                                            "bbl",
                                                            "byte order",
                                                            "class lookup",
                                                            "class names",
                                                            "classes",
                                                            "cloud cover",
                                                            "color table",
                                                            "complex function",
                                                            "coordinate system string",
                                                            "data gain values",
                                                            "data ignore value",
                                                            "data offset values",
                                                            "data reflectance gain values",
                                                            "data reflectance offset values",
                                                            "data type",
                                                            "default bands",
                                                            "default stretch",
                                                            "dem band",
                                                            "dem file",
                                                            "description",
                                                            "file compression",
                                                            "file type",
                                                            "fwhm",
                                                            "geo points",
                                                            "header offset",
                                                            "interleave",
                                                            "lines",
                                                            "major frame offsets",
                                                            "map info",
                                                            "minor frame offsets",
                                                            "pixel size",
                                                            "projection info",
                                                            "read procedures",
                                                            "reflectance scale factor",
                                                            "rpc info",
                                                            "samples",
                                                            "security tag",
                                                            "sensor type",
                                                            "solar irradiance",
                                                            "spectra names",
                                                            "sun azimuth",
                                                            "sun elevation",
                                                            "wavelength",
                                                            "wavelength units",
                                                            "x start",
                                                            "y start",
                                                            "z plot average",
                                                            "z plot range",
                                                            "z plot titles"});
static_assert(std::ranges::is_sorted(kEnviKeys));

}  // namespace

std::string canonical_key(std::string_view key) {
  std::string spaced = envi::normal_key(key);
  std::ranges::replace(spaced, '_', ' ');
  return std::ranges::binary_search(kEnviKeys, spaced) ? spaced : ascii_lowercase(key);
}

}  // namespace cuvis_cuda::impl
