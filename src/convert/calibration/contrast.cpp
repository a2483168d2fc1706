#include "convert/calibration/contrast.hpp"

#include <algorithm>
#include <cmath>

namespace cuvis_cuda::impl {
namespace {

// Counts how often white is above and below dark, over the elements that are valid in both.
struct Contrast {
  uint64_t values = 0;
  uint64_t brighter = 0;
  uint64_t darker = 0;

  // The shorter list is repeated to the length of the longer.
  void add(const std::vector<double>& dark, const std::vector<double>& white) {
    const size_t count = std::max(dark.size(), white.size());
    for (size_t index = 0, in_dark = 0, in_white = 0; index < count; ++index) {
      const double span = white[in_white] - dark[in_dark];
      values += std::isnan(span) ? 0U : 1U;
      brighter += span > 0 ? 1U : 0U;
      darker += span < 0 ? 1U : 0U;
      if (++in_dark == dark.size()) in_dark = 0;
      if (++in_white == white.size()) in_white = 0;
    }
  }

  // White must be brighter in 1% of the values, and at least a tenth as often as it is darker:
  // noise and hot pixels make a few values look right even in swapped references. Equal values, as
  // in a masked border, do not suggest a swap.
  bool is_usable() const {
    return brighter > 0 && brighter * 100 >= values && brighter * 10 >= darker;
  }
};

}  // namespace

// The check starts with the middle lines, where good references pass at once, and reads the rest
// only if those leave doubt.
void require_white_above_dark(const ReferenceLines& dark, const ReferenceLines& white,
                              const Geometry& scene, const ProgressCallback& progress) {
  const uint64_t height = std::max(dark.height(), white.height());
  const uint64_t line = scene.width * scene.bands;
  const uint64_t lines_per_batch = divide_up(16 * kKiB, line);
  const uint64_t batches = divide_up(height, lines_per_batch);
  Contrast contrast;
  for (uint64_t batch = 0; batch < batches; ++batch) {
    if (progress) progress(batch * lines_per_batch * line, height * line);
    const uint64_t first = (batch + batches / 2) % batches * lines_per_batch;
    const uint64_t count = std::min(lines_per_batch, height - first);
    contrast.add(dark.values_in(first, count), white.values_in(first, count));
    if (contrast.brighter * 2 > contrast.values) return;
  }
  if (contrast.is_usable()) return;
  fail(CUVIS_CUDA_ERROR_ARGUMENT,
       "{} exceeds {} in only {} of {} values, so the reflectance would be 0 "
       "almost everywhere; {}",
       white.name(), dark.is_given() ? dark.name() : "0", grouped(contrast.brighter),
       grouped(contrast.values),
       contrast.darker > contrast.brighter && dark.is_given()
           ? "dark and white seem to be swapped"
           : "white has to be a capture of a lit white target");
}

}  // namespace cuvis_cuda::impl
