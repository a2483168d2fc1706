#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "base/bytes.hpp"
#include "convert/arithmetic.hpp"
#include "convert/cpu/vectors.hpp"

// The CPU works on patches, which are small enough for the first-level cache. A patch is read into
// a plain array, the arithmetic runs over whole arrays, which the compiler turns into vector
// instructions, and the array is written to the target.
namespace cuvis_cuda::impl {

constexpr uint64_t kPatchElements = 2048;

template <class Real>
using PatchValues = std::array<Real, kPatchElements>;

// The unit of work for a thread: `count` consecutive pixels of one line, with all their bands.
struct Strip {
  uint64_t line;
  uint64_t pixel;
  uint64_t count;
};

// Some consecutive bands of a strip, and their order in an array.
struct Patch {
  Strip strip;
  uint64_t band;
  uint64_t bands;
  bool is_planar;  // whether the array holds band after band, and not pixel after pixel

  uint64_t size() const { return strip.count * bands; }
  uint64_t pixel_step() const { return is_planar ? 1 : bands; }
  uint64_t band_step() const { return is_planar ? strip.count : 1; }

  Address start_in(const StridedView& view) const {
    return view.start + strip.line * view.line + strip.pixel * view.pixel + band * view.band;
  }

  // Whether the patch lies in the image just as it does in the array.
  bool is_contiguous_in(const StridedView& view, uint64_t element_size) const {
    return (strip.count == 1 || view.pixel == pixel_step() * element_size) &&
           (bands == 1 || view.band == band_step() * element_size);
  }
};

inline bool is_planar(const StridedView& view) { return view.pixel < view.band; }

// Cuts a strip of at most kPatchElements pixels into patches.
template <class Action>
void for_each_patch(Strip strip, uint64_t bands, bool planar, Action action) {
  const uint64_t most_bands =
      planar ? kPatchElements / strip.count : std::min(bands, kPatchElements);
  const uint64_t most_pixels = kPatchElements / most_bands;
  for (uint64_t done = 0; done < strip.count; done += most_pixels) {
    const Strip part{strip.line, strip.pixel + done, std::min(most_pixels, strip.count - done)};
    for (uint64_t band = 0; band < bands; band += most_bands)
      action(Patch{part, band, std::min(most_bands, bands - band), planar});
  }
}

// Elements that are evenly spaced both in an image and in a patch's array.
struct Run {
  Address start;
  uint64_t stride;  // bytes in the image
  uint64_t index;
  uint64_t step;  // elements in the array
  uint64_t count;
};

// Cuts a patch of an image into runs that are as long as possible.
template <class Action>
void for_each_run(const Patch& patch, const StridedView& view, uint64_t element_size,
                  Address band_map, Action action) {
  const Address start = patch.start_in(view);
  const bool is_contiguous = band_map == 0 && patch.is_contiguous_in(view, element_size);
  const bool goes_by_pixel =
      band_map == 0 && !patch.is_planar && patch.bands >= std::min<uint64_t>(patch.strip.count, 16);
  uint64_t runs = goes_by_pixel ? patch.strip.count : patch.bands;
  if (is_contiguous) runs = 1;
  for (uint64_t index = 0; index < runs; ++index) {
    Run run{start, element_size, 0, 1, patch.size()};
    if (!is_contiguous && goes_by_pixel) {
      run = {start + index * view.pixel, view.band, index * patch.bands, 1, patch.bands};
    } else if (!is_contiguous) {
      uint64_t band = patch.band + index;
      if (band_map != 0) band = read_as<uint32_t>(pointer_to(band_map + band * sizeof(uint32_t)));
      run = {start + (band - patch.band) * view.band, view.pixel, index * patch.band_step(),
             patch.pixel_step(), patch.strip.count};
    }
    action(run);
  }
}

// Calls the action with each element of a patch in an image, and its index in the array.
template <class Element, class Action>
void for_each_element(const Patch& patch, const StridedView& view, Address band_map,
                      Action action) {
  for_each_run(patch, view, sizeof(Element), band_map, [action](Run run) {
    auto* const first = reinterpret_cast<Element*>(pointer_to(run.start));
    if (run.stride == sizeof(Element) && run.step == 1) {
      return with_best_vectors([action, first, run] {
        for (uint64_t at = 0; at < run.count; ++at) action(first[at], run.index + at);
      });
    }
    for (uint64_t at = 0; at < run.count; ++at)
      action(first[at * (run.stride / sizeof(Element))], run.index + at * run.step);
  });
}

template <class Element, class Real>
void read_elements(const Patch& patch, const StridedView& view, Address band_map,
                   Real* __restrict values) {
  for_each_element<Element>(
      patch, view, band_map,
      [values](const Element& element, uint64_t index) { values[index] = to_real<Real>(element); });
}

// Returns a reference's values, which are in `spare` unless the image holds them as they are
// needed.
template <class Real>
const Real* reference_values(const Patch& patch, const StridedView& view, int32_t format,
                             PatchValues<Real>& spare) {
  if (view.start == 0) {
    std::fill_n(spare.data(), patch.size(), Real{0});
  } else if (format == CUVIS_CUDA_FORMAT_UINT16) {
    read_elements<uint16_t>(patch, view, 0, spare.data());
  } else if (sizeof(Real) == 4 && format == CUVIS_CUDA_FORMAT_FLOAT64) {
    read_elements<double>(patch, view, 0, spare.data());
  } else if (patch.is_contiguous_in(view, sizeof(Real))) {
    return reinterpret_cast<const Real*>(pointer_to(patch.start_in(view)));
  } else {
    read_elements<Real>(patch, view, 0, spare.data());
  }
  return spare.data();
}

template <bool kMarks, class Real>
void calibrate_values(const KernelParams& params, uint64_t count, const Real* __restrict dark,
                      const Real* __restrict white, Real* __restrict values) {
  if (white == nullptr) {
    for (uint64_t index = 0; index < count; ++index)
      values[index] = subtract_dark<kMarks>(values[index], dark[index], params);
  } else {
    for (uint64_t index = 0; index < count; ++index)
      values[index] = calibrate<kMarks>(values[index], dark[index], white[index], params);
  }
}

// Reads a patch of the source, and applies the references. With `marks`, no-data becomes NaN.
template <class Real>
void read_calibrated(const KernelParams& params, const Patch& patch, bool marks,
                     PatchValues<Real>& values) {
  with_element_of(params.source_format, [&]<class Element>(Element) {
    read_elements<Element>(patch, params.source, params.band_map, values.data());
  });
  if (!marks && params.dark.start == 0 && params.white.start == 0) return;
  alignas(64) PatchValues<Real> spare_dark;
  alignas(64) PatchValues<Real> spare_white;
  const Real* dark = reference_values(patch, params.dark, params.reference_format, spare_dark);
  const Real* white =
      params.white.start == 0
          ? nullptr
          : reference_values(patch, params.white, params.reference_format, spare_white);
  with_best_vectors([&] {
    marks ? calibrate_values<true>(params, patch.size(), dark, white, values.data())
          : calibrate_values<false>(params, patch.size(), dark, white, values.data());
  });
}

template <class Real>
void scale_values(const KernelParams& params, const Patch& patch, Real* __restrict values) {
  const auto* terms =
      reinterpret_cast<const BandTerms<Real>*>(pointer_to(params.terms)) + patch.band;
  if (params.has_uniform_terms || patch.is_planar) {
    const uint64_t rows = params.has_uniform_terms ? 1 : patch.bands;
    const uint64_t length = patch.size() / rows;
    for (uint64_t row = 0; row < rows; ++row, values += length) {
      const BandTerms<Real> own = terms[row];
      for (uint64_t index = 0; index < length; ++index)
        values[index] = scale_and_clamp(values[index], own, params);
    }
    return;
  }
  for (uint64_t pixel = 0; pixel < patch.strip.count; ++pixel, values += patch.bands) {
    for (uint64_t band = 0; band < patch.bands; ++band)
      values[band] = scale_and_clamp(values[band], terms[band], params);
  }
}

// Scales, clamps and rounds the values, and writes them to the target.
template <class Real>
void write_scaled(const KernelParams& params, const Patch& patch, uint32_t marker,
                  PatchValues<Real>& values) {
  with_best_vectors([&] { scale_values(params, patch, values.data()); });
  with_element_of(params.target_format, [&]<class Element>(Element) {
    if constexpr (sizeof(Real) == 8 || !kIsWide<Element>) {
      for_each_element<Element>(patch, params.target, 0,
                                [&values, marker](Element& element, uint64_t index) {
                                  element = from_real<Element>(values[index], marker);
                                });
    } else {
      // Only steps compute such a format in float.
      for_each_element<Element>(patch, params.target, 0, [&](Element& element, uint64_t index) {
        element = widened<Element>(values[index], params);
      });
    }
  });
}

}  // namespace cuvis_cuda::impl
