#pragma once

#include <cstddef>
#include <span>

namespace cuvis_cuda::impl {

// Copies with non-temporal stores, which bypass the CPU's caches. The GPU reads main memory about
// twice as fast as cache lines that a core has just written.
void streaming_copy(std::span<std::byte> target, const std::byte* source);

}  // namespace cuvis_cuda::impl
