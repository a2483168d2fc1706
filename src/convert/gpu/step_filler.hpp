#pragma once

#include <utility>

#include "convert/gpu/step_source.hpp"

namespace cuvis_cuda::impl {

// Fills one thread's share of a tile. An item of that work is a group of the spectrum's bands, or
// one of the program's SourceTerms.
class TileFiller {
 public:
  template <class Machine, class Reader>
  SHARED_WITH_GPU static void read(const TileColumn<Machine>& column, const Reader& reader,
                                   const KernelParams& params) {
    const StepProgram& program = params.steps;
    const uint32_t last =
        program.terms.count != 0 ? program.terms.count - 1 : (params.bands - 1) / kRowGroup;
    ROLLED for (uint32_t item = column.slice(); item <= last;
                item += Reader::kGroupsAtOnce * column.slices()) {
      fill(column, reader, program, item, last,
           std::make_integer_sequence<uint32_t, Reader::kGroupsAtOnce>());
    }
  }

 private:
  // Starts the loads of several items before it waits for the first.
  template <class Column, class Reader, uint32_t... kTurns>
  SHARED_WITH_GPU static void fill(const Column& column, const Reader& reader,
                                   const StepProgram& program, uint32_t first, uint32_t last,
                                   std::integer_sequence<uint32_t, kTurns...> /*turns*/) {
    const auto group_of = [&](uint32_t turn) {
      uint32_t item = first + turn * column.slices();
      if (item > last) item = first;
      if (program.terms.count == 0) return item;
      return column.template read<uint32_t>(program.terms.groups + item * 4);
    };
    const uint32_t groups[] = {group_of(kTurns)...};
    const decltype(reader.load(0)) loaded[] = {reader.load(groups[kTurns])...};
    UNROLLED for (uint32_t turn = 0; turn < sizeof...(kTurns); ++turn) {
      GroupValues rows;
      reader.calibrate(loaded[turn], rows);
      const uint32_t item = first + turn * column.slices();
      if (item <= last) store(column, program, item, rows);
    }
  }

  template <class Column>
  SHARED_WITH_GPU static void store(const Column& column, const StepProgram& program, uint32_t item,
                                    GroupValues& rows) {
    if (program.starts_with_absorbance) {
      UNROLLED for (ColumnValues& row : rows) {
        row = quick_logarithm_of(row) * ColumnValues::of(kAbsorbancePerOctave);
        row = row + nan_unless_finite(row);
      }
    }
    if (program.terms.count == 0) {
      UNROLLED for (uint32_t row = 0; row < kRowGroup; ++row) {
        column.set(kFirstBandRow / kRowGroup + item, row, rows[row]);
      }
      return;
    }
    const auto weights = column.template read<FourWeights>(program.terms.weights +
                                                           item * uint32_t{sizeof(FourWeights)});
    ColumnValues sum = ColumnValues::of(0);
    UNROLLED for (uint32_t row = 0; row < kRowGroup; ++row) {
      // A NaN would spread through a weight of 0.
      if (weights.of[row] != 0) sum = sum + rows[row] * ColumnValues::of(weights.of[row]);
    }
    column.set(kFirstBandRow + item, sum);
  }
};

}  // namespace cuvis_cuda::impl
