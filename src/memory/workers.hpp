#pragma once

#include <cstdint>
#include <functional>

namespace cuvis_cuda::impl {

// Hears, on the calling thread, how many bytes are done. It cancels by throwing.
using Progress = std::function<void(uint64_t done)>;

using ChunkWork = std::function<void(uint64_t offset, uint64_t size)>;

// How a range is cut. Chunks grow from `first` to `largest`, so that the next stage of a pipeline
// starts early and is then fed in large pieces.
struct Chunking {
  uint64_t first;
  uint64_t largest;
};

// Does the work for each chunk of [0, size) on this thread and the library's workers. After a
// failure no more chunks start, and it is thrown here once the others have ended.
void for_each_chunk(uint64_t size, Chunking chunking, const ChunkWork& work,
                    const Progress& progress = {});

// The most threads that work on one range.
unsigned most_workers();

}  // namespace cuvis_cuda::impl
