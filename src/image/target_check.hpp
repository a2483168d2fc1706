#pragma once

#include "geometry/description.hpp"

// An image's description cannot change, so a result may only be written to an image whose
// description gives its values the right meaning and place. Each of these throws, and names both
// sides.
namespace cuvis_cuda::impl {

// NaN needs no key, since nothing takes it for data.
void require_same_no_data(const ImageDescription& result, const ImageDescription& target);

// Compares the reflectance scale factor, the gains and the offsets that the target states.
void require_same_unit(const ImageDescription& source, const ImageDescription& result,
                       const ImageDescription& target);

// Compares the georeferencing that both have.
void require_same_place(const ImageDescription& result, const ImageDescription& target);

// For an image whose bytes become a frame as they are. Compares the wavelengths, no-data value,
// scale and georeferencing that both have.
void require_fits_channel(const ImageDescription& image, const ImageDescription& frame);

}  // namespace cuvis_cuda::impl
