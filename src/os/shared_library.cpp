#include "os/shared_library.hpp"

#include <dlfcn.h>

#include "base/error.hpp"

namespace cuvis_cuda::impl {

void* load_symbol(const char* library, const char* symbol) {
  void* handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  void* address = handle == nullptr ? nullptr : dlsym(handle, symbol);
  if (address == nullptr) {
    const char* reason = dlerror();
    throw Error(CUVIS_CUDA_ERROR_NOT_AVAILABLE, reason == nullptr ? symbol : reason);
  }
  return address;
}

bool is_loaded(const char* library) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  if (handle != nullptr) dlclose(handle);
  return handle != nullptr;
}

}  // namespace cuvis_cuda::impl
