#include "convert/calibration/effective_white.hpp"

#include <algorithm>
#include <cmath>

#include "convert/calibration/reference.hpp"
#include "image/image.hpp"
#include "memory/transfer/transfer.hpp"

namespace cuvis_cuda::impl {
namespace {

constexpr uint64_t kElementsFoldedAtOnce = 256 * kKiB;

// A white that does not exceed its dark becomes the scene's dark, for a reflectance of 0. Any other
// must still exceed the scene's dark after rounding. NaN in any input stays NaN.
template <class Real>
Real white_above(double dark, double span) {
  const auto floor = static_cast<Real>(dark);
  if (span <= 0) return floor;
  return std::max(static_cast<Real>(dark + span), std::nextafter(floor, Real{INFINITY}));
}

std::vector<double> gains_of(const WhiteTerms& terms, uint64_t bands) {
  std::vector<double> gains(bands, 1);
  for (const auto* factors : {&terms.reflectance, &terms.exposure_ratio}) {
    for (size_t band = 0; band < factors->size(); ++band) gains[band] *= (*factors)[band];
  }
  return gains;
}

// Repeats a reference's one line, or the 0 of an absent one, to fill several lines.
std::vector<double> repeated(std::vector<double> values, size_t size) {
  const size_t period = values.size();
  values.resize(size);
  for (size_t index = period; index < size; ++index) values[index] = values[index - period];
  return values;
}

}  // namespace

bool corrects_white(const WhiteTerms& terms) {
  const auto is_one = [](double factor) { return factor == 1; };
  return terms.dark.image || !std::ranges::all_of(terms.reflectance, is_one) ||
         !std::ranges::all_of(terms.exposure_ratio, is_one);
}

PreparedReference effective_white(const PreparedReference& dark, const WhiteTerms& terms,
                                  int32_t format, const ProgressCallback& progress) {
  const ReferenceLines scene_dark(dark);
  const ReferenceLines white(terms.capture);
  const ReferenceLines white_dark(terms.dark.image ? terms.dark : dark);
  Device& device = terms.capture.image->device();
  Geometry geometry = description_of(*terms.capture.image).geometry();
  geometry.height = std::max({scene_dark.height(), white.height(), white_dark.height()});
  geometry.format = format;
  const auto by_pixel =
      allocate_image(device, {geometry.width, geometry.height, geometry.bands, format});

  const std::vector<double> gains = gains_of(terms, geometry.bands);
  const uint64_t line = geometry.width * geometry.bands;
  const uint64_t lines_per_batch = divide_up(kElementsFoldedAtOnce, line);
  const auto fold = [&]<class Real>(Real) {
    for (uint64_t y = 0; y < geometry.height; y += lines_per_batch) {
      if (progress) progress(y * line, geometry.height * line);
      const uint64_t lines = std::min(lines_per_batch, geometry.height - y);
      std::vector<Real> folded(lines * line);
      const auto floors = repeated(scene_dark.values_in(y, lines), folded.size());
      const auto tops = repeated(white.values_in(y, lines), folded.size());
      const auto bottoms = repeated(white_dark.values_in(y, lines), folded.size());
      for (size_t index = 0; index < folded.size(); ++index) {
        folded[index] = white_above<Real>(
            floors[index], (tops[index] - bottoms[index]) / gains[index % gains.size()]);
      }
      const uint64_t bytes = folded.size() * sizeof(Real);
      copy(by_pixel->writable(y * line * sizeof(Real), bytes), host_region(folded.data(), bytes));
    }
  };
  format == CUVIS_CUDA_FORMAT_FLOAT64 ? fold(double{}) : fold(float{});

  PreparedReference effective = terms.capture;
  if (terms.capture.no_data || terms.dark.no_data) effective.no_data = NAN;
  effective.image = by_pixel;
  if (geometry.layout != CUVIS_CUDA_LAYOUT_BIP) {
    effective.image = allocate_image(device, geometry);
    convert_now(*by_pixel, Selection(geometry), *effective.image);
  }
  return effective;
}

}  // namespace cuvis_cuda::impl
