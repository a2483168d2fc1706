#pragma once

#include "convert/gpu/step_columns.hpp"

// The last phase of the steps' kernel. step_kernel.hpp explains the terms.
namespace cuvis_cuda::impl {

template <class Element>
SHARED_WITH_GPU Element rounded_result(float value, const KernelParams& params) {
  if constexpr (kIsWide<Element>) {
    return widened<Element>(value, params);
  } else {
    return from_real<Element>(value, params.marker);
  }
}

// Scales, clamps and rounds one thread's share of a tile's results, and writes it to the target.
template <class Machine>
SHARED_WITH_GPU void write_results(const Machine& machine, const KernelParams& params,
                                   const StepTiling& tiling) {
  using Values = ColumnValues;
  const StepProgram& program = params.steps;
  // Few results are written column by column, so that most warps have nothing to do.
  const TileColumn<Machine> column(
      machine, params, tiling,
      params.target.band < params.target.pixel && program.results > kResultGroup);
  if (column.slice() >= (tiling.target_is_packed ? program.results / kRowGroup : program.results))
    return;
  const ColumnPosition position(column.number(), params);
  uint64_t pixels[kColumnLines];
  position.find_in(params.target, pixels);
  const auto scaled = [&](uint32_t band, const Values& values) {
    BandTerms<float> terms = params.first_terms;
    if (!params.has_uniform_terms)
      terms = machine.template read_table<BandTerms<float>>(params.terms + band * sizeof terms);
    return each_lane([&](float x) { return scale_and_clamp(x, terms, params); }, values);
  };
  const auto for_each_line = [&](auto action) {
    UNROLLED for (uint32_t line = 0; line < kColumnLines; ++line) {
      if (position.has_line(line)) action(line);
    }
  };

  if (tiling.target_is_packed) {
    ROLLED for (uint32_t group = column.slice(); group * kRowGroup < program.results;
                group += column.slices()) {
      Values rows[kRowGroup];
      UNROLLED for (uint32_t row = 0; row < kRowGroup; ++row) {
        rows[row] = scaled(group * kRowGroup + row,
                           column.get(program.result_row / kRowGroup + group, row));
      }
      for_each_line([&](uint32_t line) {
        Chunk<float, kRowGroup> chunk{};
        UNROLLED for (uint32_t row = 0; row < kRowGroup; ++row)
            chunk.set(row, rows[row].lanes[line]);
        machine.write(pixels[line] + group * sizeof chunk, chunk);
      });
    }
    return;
  }
  with_element_of(params.target_format, [&](auto sample) {
    using Element = decltype(sample);
    ROLLED for (uint32_t band = column.slice(); band < program.results; band += column.slices()) {
      const Values values = scaled(band, column.get(program.result_row + band));
      for_each_line([&](uint32_t line) {
        machine.write(pixels[line] + band * params.target.band,
                      rounded_result<Element>(values.lanes[line], params));
      });
    }
  });
}

}  // namespace cuvis_cuda::impl
