#pragma once

namespace cuvis_cuda::impl {

// Loads a library for good and finds a symbol in it, or throws the loader's reason.
void* load_symbol(const char* library, const char* symbol);

bool is_loaded(const char* library);

}  // namespace cuvis_cuda::impl
