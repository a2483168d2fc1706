#pragma once

#include "memory/buffer.hpp"

namespace cuvis_cuda::impl {

// Returns a writable copy of a frame with the same description. Write-protected host memory is
// mapped copy-on-write, and anything else is copied to a new buffer in stream order.
std::shared_ptr<Buffer> copy_frame(const Buffer& frame, CUstream stream);

}  // namespace cuvis_cuda::impl
