#pragma once

#include "views.hpp"

// Keeping a framework's writes out of a frame that other subscribers share.
//
// A GPU's read-only mapping does that by itself. On the host such a write would kill the process,
// and POOL and LEGACY cannot be mapped read-only, so there a framework gets copy_frame()'s copy.
namespace cuvis_cuda::python {

enum class ReadOnlyFlag {
  kPassedOn,  // the protocol tells the consumer that the memory is read-only
  kDropped    // it cannot, as DLPack before 1.0
};

// Whether it is a frame or a part of one, and was not subscribed to as writable.
bool is_protected_frame(const Memory& memory, const Elements& elements);
bool must_lend_a_copy(const Memory& memory, const Elements& elements, ReadOnlyFlag flag);
// The memory, or its copy, for NumPy's and CUDA's array interfaces.
Memory::Reference lend_to_array(Memory& memory);

void bind_protection(nb::class_<Memory>& type);

}  // namespace cuvis_cuda::python
