// Loads the library with dlopen, starts its threads, and leaves in the given way with live handles.
// usage: test_dlopen_host LIBRARY DEVICE exit|dlclose|free_at_exit
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "cuvis_cuda.h"

namespace {

void* library = nullptr;
CUVIS_CUDA_MEM mem = 0;
CUVIS_CUDA_IPC ipc = 0;

#define CALL(name) \
  reinterpret_cast<decltype(&cuvis_cuda_##name)>(dlsym(library, "cuvis_cuda_" #name))

void check(CUVIS_STATUS status) {
  if (status == status_ok) return;
  std::puts(CALL(last_error_msg)());
  std::abort();
}

void use(int device) {
  const std::vector<char> bytes(size_t{16} << 20);
  check(CALL(mem_set_cache_limit)(device, 0));
  check(CALL(mem_alloc_from)(device, bytes.data(), bytes.size(), 0, &mem));
  check(CALL(ipc_handle_create)(mem, 0, &ipc));
  // These are still being given back in the background when the process leaves.
  std::vector<CUVIS_CUDA_MEM> others(20);
  for (auto& other : others) check(CALL(mem_alloc)(device, bytes.size(), 0, &other));
  for (auto& other : others) check(CALL(mem_free_async)(&other, nullptr));
}

void free_handles() {
  check(CALL(ipc_handle_free)(&ipc));
  check(CALL(mem_free)(&mem));
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv, argv + argc);
  const int device = std::stoi(arguments.at(2));
  library = dlopen(arguments[1].c_str(), RTLD_NOW);
  if (library == nullptr) return 2;
  // Registered first, so it runs after the library's and the driver's own handlers.
  if (arguments.at(3) == "free_at_exit" && std::atexit(free_handles) != 0) return 3;
  use(device);
  if (arguments[3] == "dlclose") {
    dlclose(library);
    library = dlopen(arguments[1].c_str(), RTLD_NOW);
    free_handles();
    use(device);
    dlclose(library);
  }
}
