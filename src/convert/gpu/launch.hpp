#pragma once

#include "convert/kernel_params.hpp"
#include "cuda/module.hpp"

namespace cuvis_cuda::impl {

// Returns the module that holds the library's kernels, which the first call for a GPU loads.
std::shared_ptr<Module> embedded_module(Gpu& gpu);

// Loads the kernels that a conversion may need, so that its first launch does not have to.
void load_kernels_for(KernelParams params, Gpu& gpu);
void launch_kernel(const KernelParams& params, Gpu& gpu, CUstream stream);

}  // namespace cuvis_cuda::impl
