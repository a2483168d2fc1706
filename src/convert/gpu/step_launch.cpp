#include "convert/gpu/step_launch.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <mutex>
#include <span>

#include "convert/gpu/launch.hpp"
#include "cuda/function.hpp"
#include "geometry/geometry.hpp"
#include "os/process.hpp"

namespace cuvis_cuda::impl {
namespace {

constexpr uint32_t kPackBytes = kColumnLines * sizeof(float);

// A cache of the steps' kernels that have been loaded on each GPU.
class StepKernels {
 public:
  const Function& find(Gpu& gpu, const KernelParams& params) {
    const std::lock_guard lock(mutex_);
    const std::pair key{&gpu, params.steps.projection.parts != 0};
    if (const auto known = kernels_.find(key); known != kernels_.end()) return known->second;
    const char* name = params.steps.projection.parts != 0 ? "steps_on_sums" : "steps_on_spectra";
    return kernels_.try_emplace(key, embedded_module(gpu), name).first->second;
  }

 private:
  std::mutex mutex_;
  std::map<std::pair<Gpu*, bool>, Function> kernels_;
};

bool is_packed(const StridedView& view, int32_t format, uint64_t bands) {
  const uint64_t size = element_size(format);
  return (format == CUVIS_CUDA_FORMAT_UINT16 || format == CUVIS_CUDA_FORMAT_FLOAT32) &&
         view.band == size && bands % kRowGroup == 0 &&
         (view.start | view.line | view.pixel) % (kRowGroup * size) == 0;
}

void list_inputs(const KernelParams& params, StepTiling& tiling) {
  using enum StepInput::Role;
  const auto [source, dark, white] = params.narrow_no_data;
  size_t count = 0;
  for (StepInput input : {StepInput{params.dark, 0, params.reference_format, dark, kDark},
                          {params.source, params.band_map, params.source_format, source, kSource},
                          {params.white, 0, params.reference_format, white, kWhite}}) {
    input.element_size = static_cast<uint8_t>(element_size(input.format));
    input.is_packed = input.band_map == 0 && is_packed(input.view, input.format, params.bands);
    if (input.view.start != 0) tiling.inputs[count++] = input;
  }
}

StepReader reader_for(const KernelParams& params, std::span<const StepInput> inputs) {
  const auto is_usual = [](const StepInput& input) {
    return input.view.start != 0 && input.band_map == 0 && std::isnan(input.no_data) &&
           input.view.band <= UINT32_MAX;
  };
  if (params.source_format != CUVIS_CUDA_FORMAT_UINT16 || !std::ranges::all_of(inputs, is_usual))
    return StepReader::kGeneral;
  const bool are_packed = std::ranges::all_of(inputs, &StepInput::is_packed);
  if (params.reference_format == CUVIS_CUDA_FORMAT_UINT16)
    return are_packed ? StepReader::kPackedCubes : StepReader::kGeneral;
  if (params.dark.line != 0 || params.white.line != 0) return StepReader::kGeneral;
  return are_packed ? StepReader::kPackedCounts : StepReader::kCounts;
}

StepTiling with_columns(uint32_t column_bits) {
  const uint32_t row_bytes = kPackBytes << column_bits;
  return {.column_bits = column_bits,
          .row_bytes = row_bytes,
          .group_bytes = kRowGroup * row_bytes + (column_bits == 0 ? 0 : kPackBytes)};
}

uint32_t shared_bytes_for(const StepTiling& tiling, const StepProgram& program) {
  return program.rows / kRowGroup * tiling.group_bytes;
}

// The binary logarithms of a block's threads, and of its columns if they fit.
struct BlockShape {
  uint32_t thread_bits;
  uint32_t column_bits;
};

// These were fastest on an H200. A warp should cover long runs of memory: many columns of a planar
// image, or many slices of an interleaved one.
BlockShape block_shape_for(const KernelParams& params) {
  const StepProgram& program = params.steps;
  if (const uint32_t parts = program.projection.parts; parts != 0)
    return {7, 7 - static_cast<uint32_t>(std::countr_zero(parts))};
  const auto is_planar = [](const StridedView& view) { return view.pixel < view.band; };
  const bool has_terms = program.terms.count != 0;
  // A slice computes a group of results, so more slices than groups would be idle.
  const bool has_few_results = program.results <= 8 * kResultGroup;
  if (is_planar(params.source)) return {has_terms || has_few_results ? 7U : 8U, 5};
  if (is_planar(params.target)) return {8, has_terms ? 4U : 5U};
  return {7, !has_terms && has_few_results ? 4U : 3U};
}

StepTiling plan_step_tiles(const KernelParams& params, uint64_t max_shared_bytes) {
  // Two blocks should fit, so that one computes while the other waits for memory.
  const uint64_t room = max_shared_bytes / 2 - kKiB;
  auto [thread_bits, column_bits] = block_shape_for(params);
  while (column_bits > 0 && shared_bytes_for(with_columns(column_bits), params.steps) > room)
    --column_bits;
  StepTiling tiling = with_columns(column_bits);
  const uint32_t parts = params.steps.projection.parts;
  tiling.slice_bits =
      parts == 0 ? thread_bits - column_bits : static_cast<uint32_t>(std::countr_zero(parts));
  list_inputs(params, tiling);
  tiling.reader = reader_for(params, std::span(tiling.inputs).first(3));
  tiling.target_is_packed = params.target_format == CUVIS_CUDA_FORMAT_FLOAT32 &&
                            is_packed(params.target, params.target_format, params.steps.results);
  return tiling;
}

}  // namespace

void load_step_kernel_for(const KernelParams& params, Gpu& gpu) {
  const uint64_t available = per_process<StepKernels>().find(gpu, params).max_shared_bytes();
  const uint64_t needed = shared_bytes_for(with_columns(0), params.steps);
  if (needed <= available) return;
  fail(CUVIS_CUDA_ERROR_LIMIT,
       "the steps need {} bytes of shared memory for their {} bands, and this GPU has {}; choose "
       "fewer bands, or convert on the host device",
       grouped(needed), grouped(params.bands), grouped(available));
}

void launch_step_kernel(const KernelParams& params, Gpu& gpu, CUstream stream) {
  const Function& kernel = per_process<StepKernels>().find(gpu, params);
  const StepTiling tiling = plan_step_tiles(params, kernel.max_shared_bytes());
  const uint64_t columns = divide_up(params.lines, kColumnLines) * params.pixels;
  const uint64_t tiles = divide_up(columns, uint64_t{1} << tiling.column_bits);
  // No GPU has the memory for an image with more tiles than a grid can have; launch() refuses it.
  kernel.launch({.grid = {static_cast<uint32_t>(std::min<uint64_t>(tiles, UINT32_MAX))},
                 .block = {1U << (tiling.column_bits + tiling.slice_bits)},
                 .shared_bytes = shared_bytes_for(tiling, params.steps),
                 .stream = stream},
                std::array<const void*, 2>{&params, &tiling});
}

}  // namespace cuvis_cuda::impl
