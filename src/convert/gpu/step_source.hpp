#pragma once

#include "convert/gpu/step_columns.hpp"

// How the steps' kernels read and calibrate their source. step_kernel.hpp explains the terms.
//
// A reader's load() starts the loads of a group of bands, and its calibrate() waits for them, so a
// kernel can compute in between.
namespace cuvis_cuda::impl {

using GroupValues = ColumnValues[kRowGroup];

// A group's rows past the spectrum's end repeat the last band.
SHARED_WITH_GPU uint32_t band_of(uint32_t group, uint32_t row, const KernelParams& params) {
  const uint32_t band = group * kRowGroup + row;
  return row == 0 || band < params.bands ? band : params.bands - 1;
}

// A span that is not above 0 gives 0, and NaN stays NaN.
SHARED_WITH_GPU ColumnValues over_span(const ColumnValues& values, const ColumnValues& span) {
#ifdef __CUDACC__
  const auto invert = [](float x) {
    float reciprocal;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(x));
    return x > 0 ? reciprocal : 0;
  };
  return divide(values, span, each_lane(invert, span));
#else
  return each_lane([](float x, float y) { return y > 0 ? x / y : x * y * 0; }, values, span);
#endif
}

// A group of bands on kLines lines of an image, as it was loaded.
template <class Element, uint32_t kLines, bool kIsPacked>
class LoadedGroup {
 public:
  template <class Machine>
  SHARED_WITH_GPU LoadedGroup(const Machine& machine, const KernelParams& params,
                              const StridedView& view, const uint64_t (&pixels)[kLines],
                              uint32_t group) {
    UNROLLED for (uint32_t line = 0; line < kLines; ++line) {
      if constexpr (kIsPacked) {
        words_[line] =
            machine.template read_ahead<Words>(pixels[line] + uint64_t{group} * sizeof(Words));
      } else {
        UNROLLED for (uint32_t row = 0; row < kRowGroup; ++row) {
          const uint64_t offset =
              uint64_t{band_of(group, row, params)} * static_cast<uint32_t>(view.band);
          words_[line].words[row] = machine.template read_into_word<Element>(pixels[line] + offset);
        }
      }
    }
  }

  // One band's values over 2^23, less the subtrahend. The bits of a uint16 are also those of a tiny
  // float, so the conversion and the subtraction are one instruction.
  SHARED_WITH_GPU ColumnValues shrunk_less(uint32_t row, const ColumnValues& subtrahend) const {
    constexpr float kFactor = sizeof(Element) == 2 ? 0x1p126F : 0x1p-23F;
    ColumnValues values = subtrahend;
    UNROLLED for (uint32_t lane = 0; lane < kColumnLines; ++lane) {
      const uint32_t* words = words_[lane % kLines].words;
      const uint32_t bits = kIsPacked && sizeof(Element) == 2
                                ? words[row / 2] >> (row % 2 * 16) & 0xFFFFU
                                : words[row];
      values.lanes[lane] = fmaf(bit_cast_to<float>(bits), kFactor, -subtrahend.lanes[lane]);
    }
    return values;
  }

 private:
  using Words = Chunk<std::conditional_t<kIsPacked, Element, uint32_t>, kRowGroup>;
  Words words_[kLines];
};

// Reads a column of a camera's usual inputs, as StepReader describes them. References of
// one line are loaded and inverted once for all lines of the column.
template <class Machine, uint32_t kReferenceLines, bool kIsPacked>
class CountReader {
 public:
  using Reference = std::conditional_t<kReferenceLines == 1, float, uint16_t>;
  // How many groups a thread loads together when it fills a tile.
  static constexpr uint32_t kGroupsAtOnce = kReferenceLines == 1 && kIsPacked ? 4 : 2;
  struct Loaded {
    LoadedGroup<uint16_t, kColumnLines, kIsPacked> raw;
    LoadedGroup<Reference, kReferenceLines, kIsPacked> dark;
    LoadedGroup<Reference, kReferenceLines, kIsPacked> white;
  };

  SHARED_WITH_GPU CountReader(const Machine& machine, const KernelParams& params,
                              const ColumnPosition& position)
      : machine_(machine), params_(params) {
    position.find_in(params.source, source_);
    position.find_in(params.dark, dark_);
    position.find_in(params.white, white_);
  }

  SHARED_WITH_GPU Loaded load(uint32_t group) const {
    return {{machine_, params_, params_.source, source_, group},
            {machine_, params_, params_.dark, dark_, group},
            {machine_, params_, params_.white, white_, group}};
  }

  SHARED_WITH_GPU static void calibrate(const Loaded& loaded, GroupValues& values) {
    UNROLLED for (uint32_t row = 0; row < kRowGroup; ++row) {
      const ColumnValues dark = loaded.dark.shrunk_less(row, ColumnValues::of(0));
      values[row] =
          over_span(loaded.raw.shrunk_less(row, dark), loaded.white.shrunk_less(row, dark));
    }
  }

 private:
  const Machine& machine_;
  const KernelParams& params_;
  uint64_t source_[kColumnLines];
  uint64_t dark_[kReferenceLines];
  uint64_t white_[kReferenceLines];
};

// Reads a column of any inputs. It loads only in calibrate(), one image after another, since all at
// once would take too many registers.
template <class Machine>
class GeneralReader {
 public:
  static constexpr uint32_t kGroupsAtOnce = 1;

  SHARED_WITH_GPU GeneralReader(const Machine& machine, const KernelParams& params,
                                const StepTiling& tiling, const ColumnPosition& position)
      : machine_(machine), params_(params), tiling_(tiling), position_(position) {}

  SHARED_WITH_GPU static uint32_t load(uint32_t group) { return group; }

  SHARED_WITH_GPU void calibrate(uint32_t group, GroupValues& values) const {
    UNROLLED for (ColumnValues& row : values) row = ColumnValues::of(0);
    GroupValues dark = {values[0], values[1], values[2], values[3]};
    // A loop keeps read() from being compiled three times.
    ROLLED for (const Input* input = tiling_.inputs; input->view.start != 0; ++input) {
      GroupValues own;
      read(*input, group, own);
      UNROLLED for (uint32_t row = 0; row < kRowGroup; ++row) {
        if (input->role == Role::kWhite) {
          values[row] = over_span(values[row], own[row] - dark[row]);
        } else if (input->role == Role::kDark) {
          dark[row] = own[row];
        } else {
          values[row] = own[row] - dark[row];
        }
      }
    }
  }

 private:
  using Input = StepInput;
  using Role = StepInput::Role;

  SHARED_WITH_GPU void read(const Input& input, uint32_t group, GroupValues& values) const {
    uint64_t pixels[kColumnLines];
    position_.find_in(input.view, pixels);
    if (input.is_packed) {
      input.format == CUVIS_CUDA_FORMAT_UINT16 ? read_packed<uint16_t>(pixels, group, values)
                                               : read_packed<float>(pixels, group, values);
    } else {
      read_elements(input, pixels, group, values);
    }
    if (!params_.marks_no_data) return;
    UNROLLED for (ColumnValues& row : values) {
      row = each_lane([none = input.no_data](float x) { return x == none ? NAN : x; }, row);
    }
  }

  template <class Element>
  SHARED_WITH_GPU void read_packed(const uint64_t (&pixels)[kColumnLines], uint32_t group,
                                   GroupValues& values) const {
    using Elements = Chunk<Element, kRowGroup>;
    UNROLLED for (uint32_t line = 0; line < kColumnLines; ++line) {
      const auto elements =
          machine_.template read_ahead<Elements>(pixels[line] + group * sizeof(Elements));
      UNROLLED for (uint32_t row = 0; row < kRowGroup; ++row) {
        values[row].lanes[line] = elements.get(row);
      }
    }
  }

  // Loading by size and converting by format are apart, which makes far less code.
  SHARED_WITH_GPU void read_elements(const Input& input, const uint64_t (&pixels)[kColumnLines],
                                     uint32_t group, GroupValues& values) const {
    uint32_t bands[kRowGroup];
    UNROLLED for (uint32_t row = 0; row < kRowGroup; ++row) {
      bands[row] = band_of(group, row, params_);
      if (input.band_map != 0)
        bands[row] = machine_.template read<uint32_t>(input.band_map + uint64_t{bands[row]} * 4);
    }
    uint32_t words[kRowGroup][kColumnLines];
    const auto for_each = [](auto action) {
      UNROLLED for (uint32_t row = 0; row < kRowGroup; ++row) {
        UNROLLED for (uint32_t line = 0; line < kColumnLines; ++line) action(row, line);
      }
    };
    const auto load = [&](auto sample) {
      for_each([&](uint32_t row, uint32_t line) {
        const auto bits =
            machine_.template read<decltype(sample)>(pixels[line] + bands[row] * input.view.band);
        if constexpr (sizeof bits == 8) {
          words[row][line] = bit_cast_to<uint32_t>(static_cast<float>(bits));
        } else {
          words[row][line] = bits;
        }
      });
    };
    if (input.element_size == 2) {
      load(uint16_t{});
    } else if (input.element_size == 4) {
      load(uint32_t{});
    } else if (input.element_size == 1) {
      load(uint8_t{});
    } else {
      load(double{});
    }
    with_element_of(input.format, [&](auto sample) {
      using Element = std::conditional_t<sizeof sample == 8, float, decltype(sample)>;
      for_each([&](uint32_t row, uint32_t line) {
        values[row].lanes[line] = to_real<float>(
            bit_cast_to<Element>(static_cast<Bits<sizeof(Element)>>(words[row][line])));
      });
    });
  }

  const Machine& machine_;
  const KernelParams& params_;
  const StepTiling& tiling_;
  const ColumnPosition& position_;
};

// Calls the loop with the reader that suits the inputs.
template <class Machine, class Loop>
SHARED_WITH_GPU void with_reader(const Machine& machine, const KernelParams& params,
                                 const StepTiling& tiling, uint64_t column, Loop loop) {
  const ColumnPosition position(column, params);
  if (tiling.reader == StepReader::kPackedCounts) {
    loop(CountReader<Machine, 1, true>(machine, params, position));
  } else if (tiling.reader == StepReader::kCounts) {
    loop(CountReader<Machine, 1, false>(machine, params, position));
  } else if (tiling.reader == StepReader::kPackedCubes) {
    loop(CountReader<Machine, kColumnLines, true>(machine, params, position));
  } else {
    loop(GeneralReader<Machine>(machine, params, tiling, position));
  }
}

// The binary logarithm of calibrated values. Where it is not defined it is NaN or infinite.
SHARED_WITH_GPU ColumnValues quick_logarithm_of(const ColumnValues& reflectance) {
#ifdef __CUDACC__
  // The GPU's own logarithm is off by about as much as the rounding of a quotient causes anyway.
  const auto logarithm = [](float x) {
    float exponent;
    asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(exponent) : "f"(x));
    return exponent;
  };
  return each_lane(logarithm, reflectance);
#else
  return each_lane([](float x) { return std::log2(x); }, reflectance);
#endif
}

}  // namespace cuvis_cuda::impl
