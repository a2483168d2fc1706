#pragma once

#include "convert/gpu/chunks.hpp"

namespace cuvis_cuda::impl {

// The kernel for a line camera's usual job: uint16 to float32 reflectance in the same layout, with
// references of one line. Those are four times as many bytes as the source, so a thread keeps its
// four elements of them in registers while it goes down kLinesPerThread lines.
template <class Reference, bool kMarks>
struct ByColumns {
  static constexpr uint32_t kLength = kElementsPerThread;

  template <class Machine>
  SHARED_WITH_GPU static void read(const Machine& /*machine*/, const KernelParams& /*params*/,
                                   const Tiling& /*tiling*/) {}

  template <class Machine>
  SHARED_WITH_GPU static void write(const Machine& machine, const KernelParams& params,
                                    const Tiling& /*tiling*/) {
    const auto pixels = static_cast<uint32_t>(params.pixels);
    const uint32_t first = (machine.block_x() * machine.threads() + machine.thread()) * kLength;
    if (first >= pixels * params.bands) return;
    const uint64_t first_line = uint64_t{machine.block_y()} * kLinesPerThread;
    const auto address_in = [&](const StridedView& view, uint32_t line, uint64_t size) {
      return view.start + (first_line + line) * view.line + first * size;
    };

    Chunk<uint16_t, kLength> raw[kLinesPerThread] = {};
    UNROLLED for (uint32_t line = 0; line < kLinesPerThread; ++line) {
      if (first_line + line < params.lines)
        raw[line] =
            machine.template read<Chunk<uint16_t, kLength>>(address_in(params.source, line, 2));
    }
    using References = Chunk<Reference, kLength>;
    References dark{};
    if (params.dark.start != 0)
      dark = machine.template read<References>(params.dark.start + first * sizeof(Reference));
    const auto white =
        machine.template read<References>(params.white.start + first * sizeof(Reference));
    BandTerms<float> terms[kLength];
    UNROLLED for (uint32_t index = 0; index < kLength; ++index) {
      uint32_t band = 0;
      if (!params.has_uniform_terms) {
        band = params.target.pixel < params.target.band ? (first + index) / pixels
                                                        : (first + index) % params.bands;
      }
      terms[index] = machine.template read<BandTerms<float>>(params.terms + band * sizeof terms[0]);
    }

    UNROLLED for (uint32_t line = 0; line < kLinesPerThread; ++line) {
      Chunk<float, kLength> chunk{};
      UNROLLED for (uint32_t index = 0; index < kLength; ++index) {
        const auto value = calibrate<kMarks, float>(raw[line].get(index), dark.get(index),
                                                    white.get(index), params);
        chunk.set(index, scale_and_clamp(value, terms[index], params));
      }
      if (first_line + line < params.lines)
        machine.write(address_in(params.target, line, 4), chunk);
    }
  }
};

}  // namespace cuvis_cuda::impl
