#pragma once

#include "convert/gpu/step_filler.hpp"
#include "convert/gpu/step_projection.hpp"
#include "convert/gpu/step_results.hpp"
#include "convert/steps/interpreter.hpp"

// The kernel for spectral steps. A block fills a tile in shared memory with the calibrated spectra
// of a few dozen pixels, interprets the program's operations on it, and writes the results.
//
// The tile has a row for each band. A column is one pixel on each of four lines, so that a
// reference of one line, and each weight, is loaded once for four values. Several threads share a
// column, and each of them has a slice of its bands. Four rows are a group, and a gap after each
// group puts the groups of one column in different banks of shared memory.
//
// Many chains begin with a few weighted sums of the bands, or with many sums of a few bands. Those
// are taken as the source is read, and only they go into the tile.
//
// As in tiles.hpp, a Machine provides memory access and the thread's indices, and a barrier
// separates the phases.
namespace cuvis_cuda::impl {

// `Filler` is TileFiller or SourceProjector.
template <class Filler>
struct BySteps {
  template <class Machine>
  SHARED_WITH_GPU static void read(const Machine& machine, const KernelParams& params,
                                   const StepTiling& tiling) {
    const TileColumn<Machine> column(machine, params, tiling,
                                     params.source.band < params.source.pixel);
    with_reader(machine, params, tiling, column.number(),
                [&](const auto& reader) { Filler::read(column, reader, params); });
  }

  template <class Machine>
  SHARED_WITH_GPU static Operation operation_at(const Machine& machine, const KernelParams& params,
                                                uint32_t index) {
    return machine.template read_table<Operation>(params.steps.start + index * sizeof(Operation));
  }

  template <class Machine>
  SHARED_WITH_GPU static void interpret(const Machine& machine, const KernelParams& params,
                                        const StepTiling& tiling, const Operation& operation) {
    const TileColumn<Machine> column(machine, params, tiling, false);
    Interpreter<TileColumn<Machine>>(column, operation).run();
  }

  template <class Machine>
  SHARED_WITH_GPU static void write(const Machine& machine, const KernelParams& params,
                                    const StepTiling& tiling) {
    write_results(machine, params, tiling);
  }
};

}  // namespace cuvis_cuda::impl

#define CUVIS_CUDA_STEP_KERNELS(KERNEL)         \
  KERNEL(steps_on_spectra, BySteps<TileFiller>) \
  KERNEL(steps_on_sums, BySteps<SourceProjector>)
