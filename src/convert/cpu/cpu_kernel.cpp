#include "convert/cpu/cpu_kernel.hpp"

#include <algorithm>
#include <array>

#include "base/bytes.hpp"
#include "convert/arithmetic.hpp"
#include "geometry/description.hpp"
#include "os/thread_pool.hpp"

namespace cuvis_cuda::impl {
namespace {

// A strip's pixels are few, so those of an interleaved image stay in the cache from band to band.
constexpr uint64_t kStripPixels = 64;
constexpr uint64_t kElementsAtOnce = 256 * kKiB;

// One band of a strip.
class Row {
 public:
  Row(const Plane& plane, uint64_t line, uint64_t pixel, uint64_t band)
      : start_(
            pointer_to(plane.start + line * plane.line + pixel * plane.pixel + band * plane.band)),
        stride_(plane.pixel) {}

  template <class Element>
  Element& at(uint64_t index) const {
    return *reinterpret_cast<Element*>(start_ + index * stride_);
  }

 private:
  std::byte* start_;
  uint64_t stride_;
};

struct Strip {
  uint64_t line;
  uint64_t pixel;
  uint64_t count;

  Row row(const Plane& plane, uint64_t band) const { return {plane, line, pixel, band}; }

  Row source_row(const Job& job, uint64_t band) const {
    if (job.band_map != 0)
      band = read_as<uint32_t>(pointer_to(job.band_map + band * sizeof(uint32_t)));
    return row(job.source, band);
  }
};

template <class Unsigned>
void copy_strip(const Job& job, Strip strip) {
  const bool swaps = job.swaps_bytes;
  for (uint64_t band = 0; band < job.bands; ++band) {
    const Row from = strip.source_row(job, band);
    const Row to = strip.row(job.target, band);
    for (uint64_t index = 0; index < strip.count; ++index) {
      to.at<Unsigned>(index) = swaps ? swapped(from.at<Unsigned>(index)) : from.at<Unsigned>(index);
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
void compute_strip(const Job& job, Strip strip) {
  const uint32_t marker = kMarks ? job.marker : 0;
  Values<Real> values{};
  Values<Real> dark{};
  Values<Real> white{};
  for (uint64_t band = 0; band < job.bands; ++band) {
    read_row(strip.source_row(job, band), job.source_format, strip.count, values);
    if (job.dark.start != 0)
      read_row(strip.row(job.dark, band), job.reference_format, strip.count, dark);
    if (job.white.start != 0) {
      read_row(strip.row(job.white, band), job.reference_format, strip.count, white);
      for (uint64_t index = 0; index < kStripPixels; ++index)
        values[index] = over_white<kMarks>(values[index], dark[index], white[index], job);
    } else {
      for (uint64_t index = 0; index < kStripPixels; ++index)
        values[index] = less_dark<kMarks>(values[index], dark[index], job);
    }
    const auto terms =
        read_as<BandTerms<Real>>(pointer_to(job.terms + band * sizeof(BandTerms<Real>)));
    for (Real& value : values) value = finished(value, terms, job);
    with_element_of(job.target_format,
                    [&, to = strip.row(job.target, band)]<class Element>(Element) {
                      for (uint64_t index = 0; index < strip.count; ++index)
                        to.at<Element>(index) = from_real<Element>(values[index], marker);
                    });
  }
}

template <class Real>
auto* computing_for(const Job& job) {
  return job.marks_no_data ? compute_strip<Real, true> : compute_strip<Real, false>;
}

}  // namespace

void run_job_on_host(const Job& job, const HostProgress& progress) {
  auto* convert = job.reference_format == CUVIS_CUDA_FORMAT_FLOAT64 ? computing_for<double>(job)
                                                                    : computing_for<float>(job);
  if (job.terms == 0) {
    with_element_of(job.target_format,
                    [&](auto sample) { convert = copy_strip<Bits<sizeof sample>>; });
  }
  const uint64_t per_line = divide_up(job.pixels, kStripPixels);
  const uint64_t at_once =
      divide_up(kElementsAtOnce, std::min(kStripPixels, job.pixels) * job.bands);
  const auto convert_strips = [&](uint64_t first, uint64_t count) {
    for (uint64_t strip = first; strip < first + count; ++strip) {
      const uint64_t pixel = strip % per_line * kStripPixels;
      convert(job, {strip / per_line, pixel, std::min(kStripPixels, job.pixels - pixel)});
    }
  };
  const uint64_t strips = job.lines * per_line;
  const uint64_t total = job.lines * job.pixels * job.bands * element_size(job.target_format);
  if (progress) progress(0, total);
  for_each_chunk(strips, at_once, convert_strips, [&](uint64_t done) {
    if (progress && done < strips) progress(total / strips * done, total);
  });
  if (progress) progress(total, total);
}

}  // namespace cuvis_cuda::impl
