#pragma once

#include "memory/buffer.hpp"

namespace cuvis_cuda::impl {

// How a transfer is ordered. It runs after the work on `stream`, and without `must_finish` it may
// still be running when the call returns.
struct StreamOrder {
  CUstream stream = nullptr;
  bool must_finish = true;
};
inline StreamOrder on_stream(void* stream) { return {static_cast<CUstream>(stream), false}; }

// Call this before the CPU accesses memory. If that is pinned, it waits for the stream, whose work
// may still be reading or writing it.
void await_if_pinned(bool pinned, CUstream stream);
// Waits for the default stream's work on the region, as a synchronous transfer does before it
// starts.
void await_default_stream(const Region& region);

// Finds the device that a caller's pointer belongs to.
Region region_of(const void* pointer, uint64_t size);
// The same, but memory on a GPU is refused.
Region host_region(const void* pointer, uint64_t size);

// The regions must have the same size, and may be on any two devices.
void copy(const Region& target, const Region& source, StreamOrder order = {});

// Refuses overlapping ranges, even in two mappings of one allocation.
void copy(const Buffer& target, uint64_t target_offset, const Buffer& source,
          uint64_t source_offset, uint64_t size, StreamOrder order);

// Sets every element of `target` to the value. Elements have 1, 2 or 4 bytes.
void fill(const Region& target, uint32_t value, uint64_t element_size, StreamOrder order);

}  // namespace cuvis_cuda::impl
