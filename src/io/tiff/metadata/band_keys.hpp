#pragma once

#include "geometry/keys/metadata.hpp"
#include "io/tiff/metadata/gdal_metadata.hpp"

// Translating between GDAL's items for each band and the header keys that list a value for each.
namespace cuvis_cuda::impl::tiff {

using BandFields = std::array<Items, kBandFieldCount>;

// Gives `wavelength` and its unit too, for take_wavelengths().
Metadata keys_of(BandFields fields, uint64_t bands);
// Takes the keys after put_wavelengths(), and skips those that lack a value for each band.
BandFields band_fields_of(const Metadata& keys, uint64_t bands);

// Whether the names are bare numbers that can be wavelengths, and do not just count the bands.
bool are_wavelengths(const Items& band_names);

}  // namespace cuvis_cuda::impl::tiff
