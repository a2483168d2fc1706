/* Uses the library without linking it, as a plug-in or a foreign language does. The header gives
 * only the types. Names looked up this way are this library's even beside a cuvis SDK.
 *
 *   example-dlopen [path/to/libcuvis_cuda.so.1]
 */
#include <cuvis_cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct {
  const char* (*last_error_msg)(void);
  CUVIS_STATUS (*device_get_count)(int*);
  CUVIS_STATUS (*mem_alloc_from)(int, const void*, uint64_t, int, CUVIS_CUDA_MEM*);
  CUVIS_STATUS (*mem_download)(CUVIS_CUDA_MEM, uint64_t, void*, uint64_t);
  CUVIS_STATUS (*mem_free)(CUVIS_CUDA_MEM*);
  CUVIS_STATUS (*ipc_handle_create)(CUVIS_CUDA_MEM, int, CUVIS_CUDA_IPC*);
  CUVIS_STATUS (*ipc_get_descriptor)(CUVIS_CUDA_IPC, CUVIS_CUDA_IPC_DESCRIPTOR*);
  CUVIS_STATUS (*ipc_handle_free)(CUVIS_CUDA_IPC*);
  CUVIS_STATUS (*ipc_open)(const CUVIS_CUDA_IPC_DESCRIPTOR*, const cuvis_cuda_open_options_t*,
                           CUVIS_CUDA_MEM*);
} api;

static void fail(const char* message) {
  fprintf(stderr, "%s\n", message);
  exit(1);
}

static void check(CUVIS_STATUS status) {
  if (status != status_ok) fail(api.last_error_msg());
}

/* ISO C has no cast from void* to a function pointer, so the address is copied. */
static void look_up(void* library, const char* name, void* function) {
  void* address = dlsym(library, name);
  if (address == NULL) fail(dlerror());
  memcpy(function, (const void*)&address, sizeof address);
}
#define LOOK_UP(library, name) look_up(library, "cuvis_cuda_" #name, (void*)&api.name)

int main(int argc, char** argv) {
  void* library = dlopen(argc > 1 ? argv[1] : "libcuvis_cuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == NULL) fail(dlerror());
  LOOK_UP(library, last_error_msg);
  LOOK_UP(library, device_get_count);
  LOOK_UP(library, mem_alloc_from);
  LOOK_UP(library, mem_download);
  LOOK_UP(library, mem_free);
  LOOK_UP(library, ipc_handle_create);
  LOOK_UP(library, ipc_get_descriptor);
  LOOK_UP(library, ipc_handle_free);
  LOOK_UP(library, ipc_open);

  int gpus = 0;
  check(api.device_get_count(&gpus));
  const int device = gpus > 0 ? 0 : CUVIS_CUDA_DEVICE_HOST;

  const uint16_t spectrum[4] = {410, 520, 670, 800};
  CUVIS_CUDA_MEM original = 0;
  CUVIS_CUDA_IPC shared = 0;
  CUVIS_CUDA_IPC_DESCRIPTOR descriptor;
  check(api.mem_alloc_from(device, spectrum, sizeof spectrum, CUVIS_CUDA_IPC_BACKEND_AUTO,
                           &original));
  check(api.ipc_handle_create(original, CUVIS_CUDA_IPC_BACKEND_AUTO, &shared));
  check(api.ipc_get_descriptor(shared, &descriptor));

  uint16_t seen[4];
  CUVIS_CUDA_MEM opened = 0;
  check(api.ipc_open(&descriptor, NULL, &opened));
  check(api.mem_download(opened, 0, seen, sizeof seen));
  printf("Opened %d %d %d %d on %s.\n", seen[0], seen[1], seen[2], seen[3],
         gpus > 0 ? "GPU 0" : "the host device");

  check(api.mem_free(&opened));
  check(api.ipc_handle_free(&shared));
  check(api.mem_free(&original));
  dlclose(library);
  return 0;
}
