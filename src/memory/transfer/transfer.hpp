#pragma once

#include "memory/buffer.hpp"

namespace cuvis_cuda::impl {

// When a transfer runs: after the work on a stream, and perhaps only after the call has returned.
struct Order {
  CUstream stream = nullptr;
  bool must_finish = true;
};
inline Order on_stream(void* stream) { return {static_cast<CUstream>(stream), false}; }

// Before the CPU touches pinned memory, which work on the stream may still be reading or writing.
void await_if_pinned(bool pinned, CUstream stream);
// Waits for the work on the default stream, as a plain transfer does first.
void await_default_stream(const Region& region);

// A caller's memory, on whichever device it is.
Region locate(const void* pointer, uint64_t size);
// The same, but memory on a GPU is refused.
Region host_region(const void* pointer, uint64_t size);

// The regions are equally long, and on any two devices.
void copy(const Region& target, const Region& source, Order order = {});

// Also sees the overlap of two mappings of one allocation.
void copy(const Buffer& target, uint64_t target_offset, const Buffer& source,
          uint64_t source_offset, uint64_t size, Order order);

// `target` is as long as the elements.
void fill(const Region& target, uint32_t value, uint64_t element_size, Order order);

}  // namespace cuvis_cuda::impl
