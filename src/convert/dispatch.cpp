#include "convert/dispatch.hpp"

#include "convert/arithmetic.hpp"
#include "convert/gpu/launch.hpp"

namespace cuvis_cuda::impl {
namespace {

// Where lines follow each other in every image, tiles need not end with them.
void join_lines(Job& job) {
  for (const Plane* plane : {&job.source, &job.target, &job.dark, &job.white}) {
    if (plane->start != 0 && plane->line != job.pixels * plane->pixel) return;
  }
  job.pixels *= std::exchange(job.lines, 1);
}

}  // namespace

bool needs_wide_arithmetic(int32_t source_format, int32_t target_format) {
  const auto is_wide = [](int32_t format) {
    return element_size(format) >= 4 && format != CUVIS_CUDA_FORMAT_FLOAT32;
  };
  return is_wide(source_format) || is_wide(target_format);
}

Plane plane_of(const Geometry& geometry, Address start) {
  const auto [line, pixel, band] = geometry.strides();
  return {start, line, pixel, band};
}

Job copying_job(const Geometry& source, Address from, const Geometry& target, Address to) {
  const Plane plane = plane_of(source, from);
  return {.source = plane,
          .target = plane_of(target, to),
          .source_begin = from,
          .source_end = from + source.bytes(),
          .source_reach = (source.channels - 1) * plane.band,
          .lines = target.height,
          .pixels = target.width,
          .bands = static_cast<uint32_t>(target.channels),
          .source_format = source.format,
          .target_format = target.format};
}

void run_job(Job job, Device& device, CUstream stream, const HostProgress& progress) {
  join_lines(job);
  if (Gpu* gpu = device.gpu()) {
    launch_job(job, *gpu, stream);
  } else {
    run_job_on_host(job, progress);
  }
}

void prepare_job(const Job& job, Device& device) {
  if (Gpu* gpu = device.gpu()) load_kernels_for(job, *gpu);
}

}  // namespace cuvis_cuda::impl
