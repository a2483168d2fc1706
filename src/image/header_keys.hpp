#pragma once

#include <memory>

#include "image/selection.hpp"

// How header keys are updated for a crop, a choice of bands or a change of the values.
namespace cuvis_cuda::impl {

constexpr std::string_view kNoDataKey = "data ignore value";
constexpr std::string_view kReflectanceKey = "reflectance scale factor";

// Describes a selection of an image, stored with `geometry`. The wavelengths and header keys are
// updated for the selection, and keys that are no longer true are dropped. The `overrides` are
// appended, and replace the image's keys of the same names.
std::shared_ptr<const ImageDescription> describe_part(const ImageDescription& whole,
                                                      const Selection& selection,
                                                      const Geometry& geometry, bool keeps_values,
                                                      const Metadata& overrides = {});

// Returns the keys about an image's bands and the meaning of its values. Unlike georeferencing or a
// capture time, they hold for every image of one sensor.
Metadata sensor_keys_of(const ImageDescription& image);

// Whether the key gives the values' scale or unit, as a gain does.
bool is_unit_key(std::string_view key);
// Whether the key is about the bands, as `fwhm` is, and so untrue of any others.
bool is_band_key(std::string_view key);
// Whether the key is georeferencing, as `map info` is.
bool is_georeferencing_key(std::string_view key);

}  // namespace cuvis_cuda::impl
