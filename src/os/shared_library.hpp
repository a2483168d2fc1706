#pragma once

#include <cstdint>

namespace cuvis_cuda::impl {

// Loads a library for good and finds a symbol in it, or throws the loader's reason.
void* load_symbol(const char* library, const char* symbol);

// The loader searches the disk to tell that a library is not loaded.
bool is_loaded(const char* library);

// How many libraries the process has loaded so far, unloaded ones included. While it stays the
// same, so does the answer of is_loaded(). It makes no system call.
uint64_t count_of_loads();

}  // namespace cuvis_cuda::impl
