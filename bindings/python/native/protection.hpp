#pragma once

#include "views.hpp"

// Keeps a framework's writes out of a frame that other subscribers share.
//
// On a GPU, a read-only mapping does that by itself. But on the host a write to one would kill the
// process, and POOL and LEGACY memory cannot be mapped read-only. In those cases a framework gets a
// copy from copy_frame().
namespace cuvis_cuda::python {

enum class ReadOnlyFlag {
  kPassedOn,  // the protocol tells the consumer that the memory is read-only
  kDropped    // the protocol has no such flag, like DLPack before 1.0
};

// Whether the memory is a frame or a part of one, and was not subscribed to as writable.
bool is_protected_frame(const Memory& memory, const ArrayLayout& layout);
bool must_lend_a_copy(const Memory& memory, const ArrayLayout& layout, ReadOnlyFlag flag);
// The memory, or its copy, for NumPy's and CUDA's array interfaces.
Memory::Reference lend_to_array(Memory& memory);

void bind_protection(nb::class_<Memory>& type);

}  // namespace cuvis_cuda::python
