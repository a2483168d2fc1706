#include "image/band_match.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace cuvis_cuda::impl {
namespace {

// Two calibrations of one camera differ by about this much.
constexpr double kMinToleranceNm = 0.5;

double tolerance_at(std::span<const double> nanometres, size_t band) {
  if (nanometres.size() == 1) return kMinToleranceNm;
  const auto distance_to = [&](size_t other) {
    return other < nanometres.size() ? std::abs(nanometres[other] - nanometres[band]) : HUGE_VAL;
  };
  return std::max(kMinToleranceNm, std::min(distance_to(band - 1), distance_to(band + 1)) / 4);
}

std::string summary_of(const NamedWavelengths& side) {
  const auto& all = side.nanometres;
  if (all.size() == 1) return text("{} has 1 band at {:g} nm", side.name, all.front());
  return text("{} has {} bands from {:g} to {:g} nm", side.name, grouped(all.size()), all.front(),
              all.back());
}

}  // namespace

void require_same_wavelengths(const NamedWavelengths& given, const NamedWavelengths& expected) {
  if (given.nanometres.empty() || expected.nanometres.empty()) return;
  if (given.nanometres.size() != expected.nanometres.size()) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "the wavelengths differ: {}, and {}", summary_of(given),
         summary_of(expected));
  }
  for (size_t band = 0; band < given.nanometres.size(); ++band) {
    const double found = given.nanometres[band];
    const double wanted = expected.nanometres[band];
    if (found == wanted || std::abs(found - wanted) <= tolerance_at(expected.nanometres, band)) {
      continue;
    }
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "the wavelengths differ: {}, and {}; the first band that differs is at {:g} nm instead of "
         "{:g} nm",
         summary_of(given), summary_of(expected), found, wanted);
  }
}

}  // namespace cuvis_cuda::impl
