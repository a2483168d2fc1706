#pragma once

#include "convert/kernel_params.hpp"
#include "cuda/gpu.hpp"

namespace cuvis_cuda::impl {

// Loads the kernel for a conversion with steps, so that its first launch does not have to. Throws
// if the GPU has too little shared memory for the steps.
void load_step_kernel_for(const KernelParams& params, Gpu& gpu);
void launch_step_kernel(const KernelParams& params, Gpu& gpu, CUstream stream);

}  // namespace cuvis_cuda::impl
