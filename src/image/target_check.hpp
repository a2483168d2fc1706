#pragma once

#include "geometry/description.hpp"

// Checks for writing into an existing image. Its description cannot change, so it must already give
// the new values the right meaning and georeferencing. Each check throws with a message that names
// both sides.
namespace cuvis_cuda::impl {

// A no-data value of NaN matches a missing key, since no reader takes NaN for data.
void require_same_no_data(const ImageDescription& result, const ImageDescription& target);

// Compares the reflectance scale factor, the gains and the offsets that the target states.
void require_same_unit(const ImageDescription& source, const ImageDescription& result,
                       const ImageDescription& target);

// Compares the georeferencing that both have.
void require_same_georeferencing(const ImageDescription& result, const ImageDescription& target);

// Checks an image that is published as a frame without conversion. Compares the wavelengths,
// no-data value, scale and georeferencing that both have.
void require_fits_channel(const ImageDescription& image, const ImageDescription& frame);

}  // namespace cuvis_cuda::impl
