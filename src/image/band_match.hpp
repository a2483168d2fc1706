#pragma once

#include <span>
#include <string_view>

namespace cuvis_cuda::impl {

// One side of a comparison of wavelengths, with its name for messages: "the white reference".
struct NamedWavelengths {
  std::string_view name;
  std::span<const double> nanometres;
};

// Throws if a band of `given` differs from that of `expected` by more than the tolerance: 0.5 nm,
// or a quarter of the distance to the neighbouring band if that is more. The message names both
// sides. A side without wavelengths matches any other.
void require_same_wavelengths(const NamedWavelengths& given, const NamedWavelengths& expected);

}  // namespace cuvis_cuda::impl
