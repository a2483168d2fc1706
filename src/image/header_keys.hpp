#pragma once

#include <memory>

#include "image/selection.hpp"

// How each header key follows a crop, a choice of bands and a change of the values.
namespace cuvis_cuda::impl {

constexpr std::string_view kNoDataKey = "data ignore value";
constexpr std::string_view kReflectanceKey = "reflectance scale factor";

// Describes a selection of an image in another geometry. Its wavelengths and header keys follow the
// selection, and keys that are no longer true are left out. The `stated` keys come last, in place
// of the image's own.
std::shared_ptr<const ImageDescription> describe_part(const ImageDescription& whole,
                                                      const Selection& selection,
                                                      const Geometry& geometry, bool keeps_values,
                                                      const Metadata& stated = {});

// The keys about an image's bands and the meaning of its values. Unlike a place or a time, they
// hold for every image of one sensor.
Metadata sensor_keys_of(const ImageDescription& image);

// Whether the key says what a value is worth, as a gain does.
bool states_unit(std::string_view key);
// Whether the key says where on the ground the pixels lie.
bool states_place(std::string_view key);

}  // namespace cuvis_cuda::impl
