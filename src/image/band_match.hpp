#pragma once

#include <span>
#include <string_view>

namespace cuvis_cuda::impl {

// The wavelengths of one side of a comparison, and what a message calls it: "the white reference".
struct NamedWavelengths {
  std::string_view name;
  std::span<const double> nanometres;
};

// Refuses `given` if any band lies further from that of `expected` than 0.5 nm, or than a quarter
// of the distance to that band's nearest neighbour if that is more. The message names both sides.
// A side without wavelengths fits any other.
void require_same_wavelengths(const NamedWavelengths& given, const NamedWavelengths& expected);

}  // namespace cuvis_cuda::impl
