#pragma once

#include <functional>

#include "convert/kernel_params.hpp"

namespace cuvis_cuda::impl {

// Hears on the calling thread how far the CPU has come, and cancels by throwing. It may be empty.
using HostProgress = std::function<void(uint64_t done, uint64_t total)>;

// The host device's version of the kernels. The progress counts bytes of the target.
void run_kernel_on_host(const KernelParams& params, const HostProgress& progress);

}  // namespace cuvis_cuda::impl
