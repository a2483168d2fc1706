#pragma once

#include "image/convert/job.hpp"

namespace cuvis_cuda::impl {

// The host device's version of the kernels.
void run_job_on_host(const Job& job);

}  // namespace cuvis_cuda::impl
