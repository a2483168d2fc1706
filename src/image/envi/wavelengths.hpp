#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "image/description.hpp"

namespace cuvis_cuda::impl::envi {

struct Wavelengths {
  std::vector<double> nanometres;
  std::string fault;  // why those that the header has cannot be used
};

// Takes the keys that it uses out of the metadata. A unit other than nanometres stays, or is added
// if it was only implied, since keys such as `fwhm` are in that unit too. A spectral library has
// no wavelengths, and keeps its keys.
Wavelengths take_wavelengths(Metadata& metadata, uint64_t channels);

// The reverse: adds the wavelengths, in the unit that the metadata names.
void put_wavelengths(Metadata& metadata, const std::vector<double>& nanometres, uint64_t channels);

}  // namespace cuvis_cuda::impl::envi
