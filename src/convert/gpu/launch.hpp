#pragma once

#include "convert/kernel_params.hpp"
#include "cuda/gpu.hpp"

namespace cuvis_cuda::impl {

void load_kernels_for(Job job, Gpu& gpu);
void launch_job(const Job& job, Gpu& gpu, CUstream stream);

}  // namespace cuvis_cuda::impl
