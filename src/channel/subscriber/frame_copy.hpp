#pragma once

#include "memory/buffer.hpp"

namespace cuvis_cuda::impl {

// A writable copy with the same description: copy-on-write for write-protected host memory, and
// otherwise a new buffer that is filled in stream order.
std::shared_ptr<Buffer> copy_frame(const Buffer& frame, CUstream stream);

}  // namespace cuvis_cuda::impl
