#pragma once

#include <cstdint>

namespace cuvis_cuda::impl {

// Loads a library, never to unload it, and returns a symbol's address. Throws dlerror()'s message.
void* load_symbol(const char* library, const char* symbol);
// The same for a symbol that the library, with those that it needs, may lack. Null if it does.
void* find_symbol(const char* library, const char* symbol);

// Slow if the library is not loaded, since the loader then searches the disk.
bool is_loaded(const char* library);

// The number of libraries that the process has ever loaded. It needs no system call, and while it
// is unchanged a "no" from is_loaded() still holds.
uint64_t library_load_count();

}  // namespace cuvis_cuda::impl
