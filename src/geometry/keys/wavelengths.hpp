#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "geometry/keys/metadata.hpp"

namespace cuvis_cuda::impl::envi {

struct Wavelengths {
  std::vector<double> nanometres;
  std::string warning;  // why the header's cannot be used, or are not in the unit that it names
};

// Takes the keys that it uses out of the metadata. A unit other than nanometres stays, or is added
// if it was only implied, since keys such as `fwhm` are in that unit too. A spectral library has
// no wavelengths, and keeps its keys.
Wavelengths take_wavelengths(Metadata& metadata, uint64_t bands);

// For a caller's metadata, which may be a whole header. Its `wavelength` key becomes the
// wavelengths, or is passed over if there are some already.
void adopt_wavelength_key(Metadata& metadata, std::vector<double>& nanometres, uint64_t bands);

// The reverse of take_wavelengths(): adds the wavelengths, in the unit that the metadata names.
void put_wavelengths(Metadata& metadata, const std::vector<double>& nanometres, uint64_t bands);

}  // namespace cuvis_cuda::impl::envi
