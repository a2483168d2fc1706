#include "convert/dispatch.hpp"

#include "convert/gpu/launch.hpp"
#include "convert/gpu/step_launch.hpp"

namespace cuvis_cuda::impl {
namespace {

// If the lines are contiguous in every image, treats them as one long line, so that tiles need not
// stop at the end of each line.
void join_lines(KernelParams& params) {
  for (const StridedView* view : {&params.source, &params.target, &params.dark, &params.white}) {
    if (view->start != 0 && view->line != params.pixels * view->pixel) return;
  }
  params.pixels *= std::exchange(params.lines, 1);
}

}  // namespace

bool needs_wide_arithmetic(int32_t source_format, int32_t target_format) {
  const auto is_wide = [](int32_t format) {
    return element_size(format) >= 4 && format != CUVIS_CUDA_FORMAT_FLOAT32;
  };
  return is_wide(source_format) || is_wide(target_format);
}

StridedView strided_view_of(const Geometry& geometry, Address start) {
  const auto [line, pixel, band] = geometry.strides();
  return {start, line, pixel, band};
}

KernelParams copy_params(const Geometry& source, Address from, const Geometry& target, Address to) {
  const StridedView view = strided_view_of(source, from);
  return {.source = view,
          .target = strided_view_of(target, to),
          .source_begin = from,
          .source_end = from + source.bytes(),
          .source_reach = (source.bands - 1) * view.band,
          .lines = target.height,
          .pixels = target.width,
          .bands = static_cast<uint32_t>(target.bands),
          .source_format = source.format,
          .target_format = target.format};
}

void run_kernel(KernelParams params, Device& device, CUstream stream,
                const ProgressCallback& progress) {
  Gpu* gpu = device.gpu();
  if (gpu != nullptr && params.steps.start != 0) {
    launch_step_kernel(params, *gpu, stream);
    return;
  }
  join_lines(params);
  if (gpu != nullptr) {
    launch_kernel(params, *gpu, stream);
  } else {
    run_kernel_on_host(params, progress);
  }
}

void prepare_kernel(const KernelParams& params, Device& device) {
  Gpu* gpu = device.gpu();
  if (gpu == nullptr) return;
  params.steps.start == 0 ? load_kernels_for(params, *gpu) : load_step_kernel_for(params, *gpu);
}

}  // namespace cuvis_cuda::impl
