#pragma once

#include "convert/gpu/chunks.hpp"
#include "convert/gpu/columns.hpp"

// The conversion kernels. Each is a read() and a write() with a barrier between them, so that the
// tests can also run it on a CPU.
namespace cuvis_cuda::impl {

// The usual kernel, with one block per tile. `Writer` is a CopyWriter or a ComputeWriter.
template <class Writer, bool kIsPlanar>
struct ByTiles {
  template <class Machine>
  SHARED_WITH_GPU static void read(const Machine& machine, const KernelParams& params,
                                   const Tiling& tiling) {
    Tile<Machine, Writer::kLength>(machine, params, tiling).read();
  }

  template <class Machine>
  SHARED_WITH_GPU static void write(const Machine& machine, const KernelParams& params,
                                    const Tiling& tiling) {
    const Tile<Machine, Writer::kLength> tile(machine, params, tiling);
    Strand<Writer::kLength, kIsPlanar>::for_each(
        tile, Writer::kSize, [&](const auto& strand) { Writer::write(tile, strand); });
  }
};

// The fallback kernel, with one thread per element. It serves pixels too large for a tile, and
// picking a few bands out of many.
template <class Real, bool kMarks>
struct ByElements {
  template <class Machine>
  SHARED_WITH_GPU static void read(const Machine& /*machine*/, const KernelParams& /*params*/,
                                   const Tiling& /*tiling*/) {}

  template <class Machine>
  SHARED_WITH_GPU static void write(const Machine& machine, const KernelParams& params,
                                    const Tiling& /*tiling*/) {
    const bool is_planar = params.target.pixel <= params.target.band;
    const uint64_t per_line = params.pixels * params.bands;
    const uint64_t run_length = is_planar ? params.pixels : params.bands;
    for (uint64_t index = uint64_t{machine.block_x()} * machine.threads() + machine.thread();
         index < params.lines * per_line;
         index += uint64_t{machine.blocks_x()} * machine.threads()) {
      const uint64_t line = index / per_line;
      const uint64_t run = index % per_line / run_length;
      const uint64_t along = index % run_length;
      is_planar ? convert(machine, params, line, along, run)
                : convert(machine, params, line, run, along);
    }
  }

  template <class Machine>
  SHARED_WITH_GPU static void convert(const Machine& machine, const KernelParams& params,
                                      uint64_t line, uint64_t pixel, uint64_t band) {
    const auto address_in = [&](const StridedView& view, uint64_t of_band) {
      return view.start + line * view.line + pixel * view.pixel + of_band * view.band;
    };
    const uint64_t source = address_in(
        params.source, params.band_map == 0 ? band
                                            : machine.template read<uint32_t>(
                                                  params.band_map + band * sizeof(uint32_t)));
    const uint64_t target = address_in(params.target, band);
    if (params.terms == 0) {
      return with_element_of(params.target_format, [&](auto sample) {
        const auto bits = machine.template read<Bits<sizeof sample>>(source);
        machine.write(target, bits);
      });
    }
    const auto reference = [&](const StridedView& view) -> Real {
      if (view.start == 0) return 0;
      if (params.reference_format == CUVIS_CUDA_FORMAT_UINT16)
        return machine.template read<uint16_t>(address_in(view, band));
      return machine.template read<Real>(address_in(view, band));
    };
    Real value = 0;
    with_element_of(params.source_format, [&](auto sample) {
      value = to_real<Real>(machine.template read<decltype(sample)>(source));
    });
    const Real dark = reference(params.dark);
    value = params.white.start == 0
                ? subtract_dark<kMarks>(value, dark, params)
                : calibrate<kMarks>(value, dark, reference(params.white), params);
    value = scale_and_clamp(
        value,
        machine.template read<BandTerms<Real>>(params.terms + band * sizeof(BandTerms<Real>)),
        params);
    with_element_of(params.target_format, [&](auto sample) {
      machine.write(target, from_real<decltype(sample)>(value, kMarks ? params.marker : 0));
    });
  }
};

}  // namespace cuvis_cuda::impl

// The list of all kernels. A name gives the operation, the bits of a target element, the type of
// the references, and whether the target is planar (by_band) or interleaved (by_pixel).
#define CUVIS_CUDA_KERNEL_PAIR(KERNEL, name, ...)    \
  KERNEL(name##_by_band, ByTiles<__VA_ARGS__, true>) \
  KERNEL(name##_by_pixel, ByTiles<__VA_ARGS__, false>)

#define CUVIS_CUDA_COMPUTING_KERNELS(KERNEL, verb, marks)                                    \
  CUVIS_CUDA_KERNEL_PAIR(KERNEL, verb##_8_uint16, ComputeWriter<1, float, uint16_t, marks>)  \
  CUVIS_CUDA_KERNEL_PAIR(KERNEL, verb##_16_uint16, ComputeWriter<2, float, uint16_t, marks>) \
  CUVIS_CUDA_KERNEL_PAIR(KERNEL, verb##_32_uint16, ComputeWriter<4, float, uint16_t, marks>) \
  CUVIS_CUDA_KERNEL_PAIR(KERNEL, verb##_8_float32, ComputeWriter<1, float, float, marks>)    \
  CUVIS_CUDA_KERNEL_PAIR(KERNEL, verb##_16_float32, ComputeWriter<2, float, float, marks>)   \
  CUVIS_CUDA_KERNEL_PAIR(KERNEL, verb##_32_float32, ComputeWriter<4, float, float, marks>)   \
  CUVIS_CUDA_KERNEL_PAIR(KERNEL, verb##_8_float64, ComputeWriter<1, double, double, marks>)  \
  CUVIS_CUDA_KERNEL_PAIR(KERNEL, verb##_16_float64, ComputeWriter<2, double, double, marks>) \
  CUVIS_CUDA_KERNEL_PAIR(KERNEL, verb##_32_float64, ComputeWriter<4, double, double, marks>) \
  CUVIS_CUDA_KERNEL_PAIR(KERNEL, verb##_64_float64, ComputeWriter<8, double, double, marks>) \
  KERNEL(verb##_by_columns_uint16, ByColumns<uint16_t, marks>)                               \
  KERNEL(verb##_by_columns_float32, ByColumns<float, marks>)                                 \
  KERNEL(verb##_by_elements_float32, ByElements<float, marks>)                               \
  KERNEL(verb##_by_elements_float64, ByElements<double, marks>)

#define CUVIS_CUDA_KERNELS(KERNEL)                       \
  CUVIS_CUDA_KERNEL_PAIR(KERNEL, copy_8, CopyWriter<1>)  \
  CUVIS_CUDA_KERNEL_PAIR(KERNEL, copy_16, CopyWriter<2>) \
  CUVIS_CUDA_KERNEL_PAIR(KERNEL, copy_32, CopyWriter<4>) \
  CUVIS_CUDA_KERNEL_PAIR(KERNEL, copy_64, CopyWriter<8>) \
  CUVIS_CUDA_COMPUTING_KERNELS(KERNEL, compute, false)   \
  CUVIS_CUDA_COMPUTING_KERNELS(KERNEL, mark, true)
