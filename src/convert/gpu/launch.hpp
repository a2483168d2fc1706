#pragma once

#include "convert/kernel_params.hpp"
#include "cuda/gpu.hpp"

namespace cuvis_cuda::impl {

void load_kernels_for(KernelParams params, Gpu& gpu);
void launch_kernel(const KernelParams& params, Gpu& gpu, CUstream stream);

}  // namespace cuvis_cuda::impl
