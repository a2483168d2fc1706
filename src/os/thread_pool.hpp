#pragma once

#include <cstdint>
#include <functional>

namespace cuvis_cuda::impl {

// A progress callback, which runs on the calling thread with the number of bytes done. It cancels
// the work by throwing.
using Progress = std::function<void(uint64_t done)>;

using ChunkWork = std::function<void(uint64_t offset, uint64_t size)>;

// A parallel for loop: runs `work` for each chunk of [0, size), on this thread and the library's
// thread pool. After an exception no more chunks start, and it is rethrown here once the running
// ones have finished.
void for_each_chunk(uint64_t size, uint64_t chunk, const ChunkWork& work,
                    const Progress& progress = {});

}  // namespace cuvis_cuda::impl
