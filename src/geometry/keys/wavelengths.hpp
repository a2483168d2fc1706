#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "geometry/keys/metadata.hpp"

namespace cuvis_cuda::impl::envi {

// The wavelengths that were read from a header.
struct Wavelengths {
  std::vector<double> nanometres;
  // Why the header's wavelengths are unusable, or were read in another unit than it states. Empty
  // if neither applies.
  std::string warning;
};

// Parses the wavelengths, and removes their keys from the metadata. A `wavelength units` other than
// nanometres stays, or is added if it was only implied, since keys such as `fwhm` use that unit
// too. A spectral library gets no wavelengths, and keeps its keys.
Wavelengths take_wavelengths(Metadata& metadata, uint64_t bands);

// Handles a `wavelength` key in metadata that a caller passes, which may be a whole header. The key
// supplies the wavelengths if `nanometres` is empty, and is otherwise dropped.
void adopt_wavelength_key(Metadata& metadata, std::vector<double>& nanometres, uint64_t bands);

// The reverse of take_wavelengths(): adds the wavelengths, in the unit that the metadata names.
void put_wavelengths(Metadata& metadata, const std::vector<double>& nanometres, uint64_t bands);

}  // namespace cuvis_cuda::impl::envi
