#pragma once

#include <functional>

#include "convert/kernel_params.hpp"

namespace cuvis_cuda::impl {

// A progress callback, which may be empty. It runs on the calling thread, and cancels the
// conversion by throwing.
using ProgressCallback = std::function<void(uint64_t done, uint64_t total)>;

// Runs a conversion on the CPU, as the kernels do on a GPU. Progress is counted in bytes of the
// target.
void run_kernel_on_host(KernelParams params, const ProgressCallback& progress);

}  // namespace cuvis_cuda::impl
