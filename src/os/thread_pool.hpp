#pragma once

#include <cstdint>
#include <functional>

namespace cuvis_cuda::impl {

// Hears, on the calling thread, how many bytes are done. It cancels by throwing.
using Progress = std::function<void(uint64_t done)>;

using ChunkWork = std::function<void(uint64_t offset, uint64_t size)>;

// Does the work for each chunk of [0, size) on this thread and the library's workers. After a
// failure no more chunks start, and it is thrown here once the others have ended.
void for_each_chunk(uint64_t size, uint64_t chunk, const ChunkWork& work,
                    const Progress& progress = {});

}  // namespace cuvis_cuda::impl
