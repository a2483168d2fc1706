#pragma once

#include <memory>

#include "memory/backends/backend.hpp"

namespace cuvis_cuda::impl {

// Host memory that has no file and that a fork copies. Its first share() moves the contents into
// shared memory at the same addresses.
std::unique_ptr<Allocation> allocate_private(uint64_t size);

}  // namespace cuvis_cuda::impl
