#pragma once

#include "convert/gpu/chunks.hpp"
#include "convert/steps/pack.hpp"

// Where the columns of the steps' kernel lie, in a tile and in an image. step_kernel.hpp explains
// the terms.
namespace cuvis_cuda::impl {

using ColumnValues = Pack<kColumnLines>;

// The Column of steps/interpreter.hpp on a GPU: one thread's view of the tile in shared memory.
template <class Machine>
class TileColumn {
 public:
  using Values = ColumnValues;

  // Reads one table entry after another.
  template <class Value>
  struct List {
    SHARED_WITH_GPU Value next() {
      address += sizeof(Value);
      return machine.template read_table<Value>(address - sizeof(Value));
    }
    const Machine& machine;
    uint64_t address;
  };

  // Neighbouring threads take neighbouring columns, or with `along_bands` neighbouring slices.
  SHARED_WITH_GPU TileColumn(const Machine& machine, const KernelParams& params,
                             const StepTiling& tiling, bool along_bands)
      : machine_(machine), params_(params), tiling_(tiling) {
    const uint32_t bits = along_bands ? tiling.slice_bits : tiling.column_bits;
    const uint32_t low = machine.thread() & ((1U << bits) - 1);
    const uint32_t high = machine.thread() >> bits;
    index_ = along_bands ? high : low;
    slice_ = along_bands ? low : high;
  }

  // The column's number in the whole image, where all those of four lines precede the next lines'.
  SHARED_WITH_GPU uint64_t number() const {
    return (uint64_t{machine_.block_x()} << tiling_.column_bits) + index_;
  }
  SHARED_WITH_GPU uint32_t slice() const { return slice_; }
  SHARED_WITH_GPU uint32_t slices() const { return 1U << tiling_.slice_bits; }

  SHARED_WITH_GPU Values get(uint32_t group, uint32_t row) const {
    return machine_.template read_tile<Values>(place_of(group, row));
  }
  SHARED_WITH_GPU void set(uint32_t group, uint32_t row, const Values& values) const {
    machine_.write_tile(place_of(group, row), values);
  }
  SHARED_WITH_GPU Values get(uint32_t row) const { return get(row / kRowGroup, row % kRowGroup); }
  SHARED_WITH_GPU void set(uint32_t row, const Values& values) const {
    set(row / kRowGroup, row % kRowGroup, values);
  }

  template <class Value>
  SHARED_WITH_GPU Value read(uint32_t offset, uint32_t further = 0) const {
    // A constant `further` becomes part of the instruction.
    return machine_.template read_table<Value>(params_.steps.start + offset + further);
  }
  template <class Value>
  SHARED_WITH_GPU List<Value> list_at(uint32_t offset) const {
    return {machine_, params_.steps.start + offset};
  }

 private:
  SHARED_WITH_GPU uint32_t place_of(uint32_t group, uint32_t row) const {
    return index_ * uint32_t{sizeof(Values)} + group * tiling_.group_bytes +
           row * tiling_.row_bytes;
  }

  const Machine& machine_;
  const KernelParams& params_;
  const StepTiling& tiling_;
  uint32_t index_;
  uint32_t slice_;
};

// Where a column lies in an image. Its lines past the image's end repeat the last one.
class ColumnPosition {
 public:
  SHARED_WITH_GPU ColumnPosition(uint64_t number, const KernelParams& params)
      : line_(number / params.pixels * kColumnLines),
        pixel_(number - line_ / kColumnLines * params.pixels) {
    if (line_ >= params.lines) {
      line_ = params.lines - 1;
      lines_ = 0;
    } else if (params.lines - line_ < kColumnLines) {
      lines_ = static_cast<uint32_t>(params.lines - line_);
    }
  }

  SHARED_WITH_GPU bool has_line(uint32_t index) const { return index < lines_; }

  template <uint32_t kLines>
  SHARED_WITH_GPU void find_in(const StridedView& view, uint64_t (&pixels)[kLines]) const {
    pixels[0] = view.start + line_ * view.line + pixel_ * view.pixel;
    UNROLLED for (uint32_t line = 1; line < kLines; ++line) {
      pixels[line] = pixels[line - 1] + (has_line(line) ? view.line : 0);
    }
  }

 private:
  uint64_t line_;
  uint64_t pixel_;
  uint32_t lines_ = kColumnLines;  // inside the image
};

}  // namespace cuvis_cuda::impl
