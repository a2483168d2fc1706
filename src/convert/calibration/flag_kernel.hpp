#pragma once

#include "convert/arithmetic.hpp"
#include "cuvis_cuda/types.h"

// The kernel that finds the CUVIS_MESU_INFO_ flags of each pixel. The GPU, the CPU and the tests'
// simulated driver compile this same code, each with a Machine that reads and writes its memory.
namespace cuvis_cuda::impl {

// An image that the kernel reads. It is absent if its view starts at 0.
struct FlagInput {
  StridedView view;
  int32_t format = 0;
  double no_data = NAN;
};

// What the kernel knows of one selected band.
struct FlagBand {
  uint64_t source_band;
  double scale;
  double offset;
};

// The arguments of one launch.
struct FlagParams {
  FlagInput source;  // starts at the crop's corner
  FlagInput dark;
  FlagInput white;           // the effective white, by which the conversion divides
  FlagInput captured_white;  // the counts that may have been saturated
  // The result of the spectral steps before rounding. Without steps the kernel computes the result.
  FlagInput unrounded;
  uint64_t band_table = 0;  // address of each band's FlagBand
  uint64_t target = 0;      // address of the first pixel's uint16_t
  uint64_t lines = 0;
  uint64_t pixels = 0;
  uint32_t bands = 0;
  uint32_t unrounded_bands = 0;
  bool has_steps = false;
  // A block takes `kFlagThreads / lanes` pixels, and `lanes` threads share the bands of each.
  uint32_t lanes = 1;
  bool lanes_are_adjacent = false;  // true where a pixel's bands are adjacent in the source
  double saturation = 0;
  Limits<double> clamp{};
  Limits<double> fitting{};  // the values that round into the format, without the maximum itself
};

constexpr uint32_t kFlagThreads = 256;

template <class Real>
struct FlagKernel {
  // The flags of one pixel's bands `first`, `first + step`, and so on.
  template <class Machine>
  SHARED_WITH_GPU static uint32_t flags_of(const Machine& machine, const FlagParams& params,
                                           uint64_t index, uint32_t first, uint32_t step) {
    const uint64_t line = index / params.pixels;
    const uint64_t pixel = index % params.pixels;
    const auto value_of = [&](const FlagInput& input, uint64_t band) -> Real {
      if (input.view.start == 0) return 0;
      const uint64_t address = input.view.start + line * input.view.line +
                               pixel * input.view.pixel + band * input.view.band;
      Real value = 0;
      with_element_of(input.format, [&](auto sample) {
        value = to_real<Real>(machine.template read<decltype(sample)>(address));
      });
      return value == static_cast<Real>(input.no_data) ? Real{NAN} : value;
    };
    const auto saturation = static_cast<Real>(params.saturation);
    const bool has_white = params.white.view.start != 0;
    uint32_t flags = 0;
    for (uint32_t band = first; band < params.bands; band += step) {
      const auto own = machine.template read<FlagBand>(params.band_table + band * sizeof(FlagBand));
      const Real raw = value_of(params.source, own.source_band);
      const Real dark = value_of(params.dark, band);
      const Real white = value_of(params.white, band);
      if (raw >= saturation) flags |= CUVIS_MESU_INFO_OVERILLUMINATED;
      if (params.dark.view.start != 0 && raw < dark) {
        flags |= CUVIS_MESU_INFO_UNDERFLOW_MEASUREMENT_MIN_DARK;
      }
      if (has_white && value_of(params.captured_white, band) >= saturation) {
        flags |= CUVIS_MESU_INFO_OVERILLUMINATED_REFERENCE;
      }
      if (has_white && white <= dark) flags |= CUVIS_MESU_INFO_UNDERFLOW_WHITE_MIN_DARK;
      // NOLINTNEXTLINE(misc-redundant-expression)
      if (raw != raw || dark != dark || white != white) {
        flags |= CUVIS_MESU_INFO_INCOMPLETE;
      } else if (!params.has_steps) {
        const Real value = has_white ? reflectance(raw, dark, white) : raw - dark;
        flags |= overflow_of(value * static_cast<Real>(own.scale) + static_cast<Real>(own.offset),
                             params);
      }
    }
    for (uint32_t band = first; band < params.unrounded_bands; band += step) {
      flags |= overflow_of(value_of(params.unrounded, band), params);
    }
    return flags;
  }

  SHARED_WITH_GPU static uint32_t overflow_of(Real value, const FlagParams& params) {
    const auto least = static_cast<Real>(params.clamp.minimum);
    const auto greatest = static_cast<Real>(params.clamp.maximum);
    if (value < least) value = least;
    if (value > greatest) value = greatest;
    return value < static_cast<Real>(params.fitting.minimum) ||
                   value >= static_cast<Real>(params.fitting.maximum)
               ? CUVIS_MESU_INFO_REFERENCE_CALC_OVERFLOW
               : 0;
  }

  // On a GPU each thread leaves its flags in shared memory. After a barrier, write() joins them.
  template <class Machine>
  SHARED_WITH_GPU static void read(const Machine& machine, const FlagParams& params) {
    const uint32_t pixels = kFlagThreads / params.lanes;
    const uint32_t thread = machine.thread();
    const uint32_t lane = params.lanes_are_adjacent ? thread % params.lanes : thread / pixels;
    const uint32_t pixel = params.lanes_are_adjacent ? thread / params.lanes : thread % pixels;
    const uint64_t index = uint64_t{machine.block_x()} * pixels + pixel;
    if (index >= params.lines * params.pixels) return;
    machine.write_tile((lane * pixels + pixel) * 4,
                       flags_of(machine, params, index, lane, params.lanes));
  }

  template <class Machine>
  SHARED_WITH_GPU static void write(const Machine& machine, const FlagParams& params) {
    const uint32_t pixels = kFlagThreads / params.lanes;
    const uint64_t index = uint64_t{machine.block_x()} * pixels + machine.thread();
    if (machine.thread() >= pixels || index >= params.lines * params.pixels) return;
    uint32_t flags = 0;
    for (uint32_t lane = 0; lane < params.lanes; ++lane) {
      flags |= machine.template read_tile<uint32_t>((lane * pixels + machine.thread()) * 4);
    }
    machine.write(params.target + index * sizeof(uint16_t), static_cast<uint16_t>(flags));
  }
};

}  // namespace cuvis_cuda::impl

#define CUVIS_CUDA_FLAG_KERNELS(KERNEL)   \
  KERNEL(flag_float32, FlagKernel<float>) \
  KERNEL(flag_float64, FlagKernel<double>)
