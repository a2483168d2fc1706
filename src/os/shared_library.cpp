#include "os/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include "base/error.hpp"
#include "os/file_descriptor.hpp"

namespace cuvis_cuda::impl {

void* find_symbol(const char* library, const char* symbol) {
  void* handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  return handle == nullptr ? nullptr : dlsym(handle, symbol);
}

void* load_symbol(const char* library, const char* symbol) {
  void* address = find_symbol(library, symbol);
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

uint64_t library_load_count() {
  // dl_iterate_phdr holds the loader's lock, which would stay locked forever in a child forked now.
  const auto barrier = block_forks();
  uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* first, size_t /*size*/, void* result) {
        *static_cast<uint64_t*>(result) = first->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

}  // namespace cuvis_cuda::impl
