#include "image/band_match.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/error.hpp"

namespace cuvis_cuda::impl {
namespace {

// Two calibrations of one camera differ by about this much.
constexpr double kMinToleranceNm = 0.5;
// Allows for rounding: two decimals that differ by exactly the tolerance can differ by slightly
// more as doubles.
constexpr double kRoundingNm = 1e-9;

// Bands may come in any order, and repeat.
std::vector<double> sorted_and_distinct(std::span<const double> nanometres) {
  std::vector<double> sorted(nanometres.begin(), nanometres.end());
  std::ranges::sort(sorted);
  sorted.erase(std::ranges::unique(sorted).begin(), sorted.end());
  return sorted;
}

// The distance from one of the wavelengths to the nearest other, or 0 if there is none.
double spacing_at(const std::vector<double>& sorted, double wavelength) {
  if (sorted.size() == 1) return 0;
  const auto own = std::ranges::lower_bound(sorted, wavelength);
  return std::min(own == sorted.begin() ? HUGE_VAL : wavelength - own[-1],
                  own + 1 == sorted.end() ? HUGE_VAL : own[1] - wavelength);
}

std::string summary_of(const NamedWavelengths& side) {
  const auto& all = side.nanometres;
  if (all.size() == 1) return format_text("{} has 1 band at {:g} nm", side.name, all.front());
  return format_text("{} has {} bands from {:g} to {:g} nm", side.name, grouped(all.size()),
                     all.front(), all.back());
}

}  // namespace

void require_same_wavelengths(const NamedWavelengths& given, const NamedWavelengths& expected) {
  if (given.nanometres.empty() || expected.nanometres.empty()) return;
  if (given.nanometres.size() != expected.nanometres.size()) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "the wavelengths differ: {}, and {}", summary_of(given),
         summary_of(expected));
  }
  std::vector<double> sorted;
  for (size_t band = 0; band < given.nanometres.size(); ++band) {
    const double found = given.nanometres[band];
    const double wanted = expected.nanometres[band];
    const double distance = std::abs(found - wanted) - kRoundingNm;
    if (distance <= kMinToleranceNm) continue;
    if (sorted.empty()) sorted = sorted_and_distinct(expected.nanometres);
    if (distance <= spacing_at(sorted, wanted) / 4) continue;
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "the wavelengths differ: {}, and {}; the first band that differs is at {:g} nm instead of "
         "{:g} nm",
         summary_of(given), summary_of(expected), found, wanted);
  }
}

}  // namespace cuvis_cuda::impl
