#pragma once

#include "convert/cpu/cpu_kernel.hpp"
#include "convert/kernel_params.hpp"
#include "geometry/description.hpp"
#include "memory/buffer.hpp"

// Setting a job up, and running it on either kind of device.
namespace cuvis_cuda::impl {

// Whether the arithmetic between the two formats is in float64.
bool needs_wide_arithmetic(int32_t source_format, int32_t target_format);

StridedView strided_view_of(const Geometry& geometry, Address start);

// Copies the bits of a source from its corner on, as many as fill the target. Callers add the rest.
KernelParams copy_params(const Geometry& source, Address from, const Geometry& target, Address to);

// On a GPU it enqueues a kernel. On the host device it has finished on return.
void run_kernel(KernelParams params, Device& device, CUstream stream, const HostProgress& progress);

// Loads the job's kernels, which may wait for the GPU, so that run_kernel() never does.
void prepare_kernel(const KernelParams& params, Device& device);

}  // namespace cuvis_cuda::impl
