#include "convert/cpu/cpu_kernel.hpp"

#include <algorithm>
#include <array>

#include "base/bytes.hpp"
#include "convert/arithmetic.hpp"
#include "geometry/description.hpp"
#include "os/thread_pool.hpp"

namespace cuvis_cuda::impl {
namespace {

// Few enough pixels that those of an interleaved image stay in the cache from one band to the next.
constexpr uint64_t kStripPixels = 64;
constexpr uint64_t kElementsAtOnce = 256 * kKiB;

// A strided view of one band of a strip.
class Row {
 public:
  Row(const StridedView& view, uint64_t line, uint64_t pixel, uint64_t band)
      : start_(pointer_to(view.start + line * view.line + pixel * view.pixel + band * view.band)),
        stride_(view.pixel) {}

  template <class Element>
  Element& at(uint64_t index) const {
    return *reinterpret_cast<Element*>(start_ + index * stride_);
  }

 private:
  std::byte* start_;
  uint64_t stride_;
};

// The unit of work on the CPU: `count` consecutive pixels of one line, with all their bands.
struct Strip {
  uint64_t line;
  uint64_t pixel;
  uint64_t count;

  Row row(const StridedView& view, uint64_t band) const { return {view, line, pixel, band}; }

  Row source_row(const KernelParams& params, uint64_t band) const {
    if (params.band_map != 0)
      band = read_as<uint32_t>(pointer_to(params.band_map + band * sizeof(uint32_t)));
    return row(params.source, band);
  }
};

template <class Unsigned>
void copy_strip(const KernelParams& params, Strip strip) {
  const bool swaps = params.swaps_bytes;
  for (uint64_t band = 0; band < params.bands; ++band) {
    const Row from = strip.source_row(params, band);
    const Row to = strip.row(params.target, band);
    for (uint64_t index = 0; index < strip.count; ++index) {
      to.at<Unsigned>(index) =
          swaps ? byte_swapped(from.at<Unsigned>(index)) : from.at<Unsigned>(index);
    }
  }
}

template <class Real>
using Values = std::array<Real, kStripPixels>;

template <class Real>
void read_row(Row row, int32_t format, uint64_t count, Values<Real>& values) {
  with_element_of(format, [&]<class Element>(Element) {
    for (uint64_t index = 0; index < count; ++index)
      values[index] = to_real<Real>(row.at<Element>(index));
  });
}

// The arithmetic runs over whole arrays, which the compiler turns into vector instructions.
template <class Real, bool kMarks>
void compute_strip(const KernelParams& params, Strip strip) {
  const uint32_t marker = kMarks ? params.marker : 0;
  Values<Real> values{};
  Values<Real> dark{};
  Values<Real> white{};
  for (uint64_t band = 0; band < params.bands; ++band) {
    read_row(strip.source_row(params, band), params.source_format, strip.count, values);
    if (params.dark.start != 0)
      read_row(strip.row(params.dark, band), params.reference_format, strip.count, dark);
    if (params.white.start != 0) {
      read_row(strip.row(params.white, band), params.reference_format, strip.count, white);
      for (uint64_t index = 0; index < kStripPixels; ++index)
        values[index] = calibrate<kMarks>(values[index], dark[index], white[index], params);
    } else {
      for (uint64_t index = 0; index < kStripPixels; ++index)
        values[index] = subtract_dark<kMarks>(values[index], dark[index], params);
    }
    const auto terms =
        read_as<BandTerms<Real>>(pointer_to(params.terms + band * sizeof(BandTerms<Real>)));
    for (Real& value : values) value = scale_and_clamp(value, terms, params);
    with_element_of(params.target_format,
                    [&, to = strip.row(params.target, band)]<class Element>(Element) {
                      for (uint64_t index = 0; index < strip.count; ++index)
                        to.at<Element>(index) = from_real<Element>(values[index], marker);
                    });
  }
}

template <class Real>
auto* computing_for(const KernelParams& params) {
  return params.marks_no_data ? compute_strip<Real, true> : compute_strip<Real, false>;
}

}  // namespace

void run_kernel_on_host(const KernelParams& params, const ProgressCallback& progress) {
  auto* convert = params.reference_format == CUVIS_CUDA_FORMAT_FLOAT64
                      ? computing_for<double>(params)
                      : computing_for<float>(params);
  if (params.terms == 0) {
    with_element_of(params.target_format,
                    [&](auto sample) { convert = copy_strip<Bits<sizeof sample>>; });
  }
  const uint64_t per_line = divide_up(params.pixels, kStripPixels);
  const uint64_t at_once =
      divide_up(kElementsAtOnce, std::min(kStripPixels, params.pixels) * params.bands);
  const auto convert_strips = [&](uint64_t first, uint64_t count) {
    for (uint64_t strip = first; strip < first + count; ++strip) {
      const uint64_t pixel = strip % per_line * kStripPixels;
      convert(params, {strip / per_line, pixel, std::min(kStripPixels, params.pixels - pixel)});
    }
  };
  const uint64_t strips = params.lines * per_line;
  const uint64_t total =
      params.lines * params.pixels * params.bands * element_size(params.target_format);
  if (progress) progress(0, total);
  for_each_chunk(strips, at_once, convert_strips, [&](uint64_t done) {
    if (progress && done < strips) progress(total / strips * done, total);
  });
  if (progress) progress(total, total);
}

}  // namespace cuvis_cuda::impl
