#pragma once

#include "convert/cpu/cpu_kernel.hpp"
#include "convert/kernel_params.hpp"
#include "geometry/description.hpp"
#include "memory/buffer.hpp"

// Builds a kernel's parameters, and runs the kernel on a GPU or the CPU.
namespace cuvis_cuda::impl {

// Whether the arithmetic between the two formats is in float64.
bool needs_wide_arithmetic(int32_t source_format, int32_t target_format);

StridedView strided_view_of(const Geometry& geometry, Address start);

// Returns the parameters for a plain copy of the source's first lines, pixels and bands, as many as
// fill the target. ConversionPlan adds the crop, the choice of bands and the arithmetic.
KernelParams copy_params(const Geometry& source, Address from, const Geometry& target, Address to);

// On a GPU it enqueues a kernel. On the host device it has finished on return.
void run_kernel(KernelParams params, Device& device, CUstream stream,
                const ProgressCallback& progress);

// Loads the kernels that these parameters need. Loading may wait for the GPU, and doing it here
// means that run_kernel() never waits.
void prepare_kernel(const KernelParams& params, Device& device);

}  // namespace cuvis_cuda::impl
