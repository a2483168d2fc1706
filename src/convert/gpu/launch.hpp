#pragma once

#include "convert/kernel_params.hpp"
#include "cuda/gpu.hpp"

namespace cuvis_cuda::impl {

// Loads the kernels that a conversion may need, so that its first launch does not have to.
void load_kernels_for(KernelParams params, Gpu& gpu);
void launch_kernel(const KernelParams& params, Gpu& gpu, CUstream stream);

}  // namespace cuvis_cuda::impl
