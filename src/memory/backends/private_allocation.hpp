#pragma once

#include <memory>

#include "memory/backends/backend.hpp"

namespace cuvis_cuda::impl {

// Allocates anonymous host memory, which needs no file descriptor and is copied on fork. Its first
// share() moves the contents into shared memory at the same addresses.
std::unique_ptr<Allocation> allocate_private(uint64_t size);

}  // namespace cuvis_cuda::impl
