/* The eight functions over small numbers of the SDK's own. Its "device" memory is the host's. */
#include <string.h>

#include "cuvis.h"

enum { kCapacity = 16 };

typedef struct {
  const char* cubes[kCapacity];
  CUVIS_HANDLE last;
} Table;

static Table buffers;
static Table exports;
static int calls;

static const char* find(const Table* table, CUVIS_HANDLE handle) {
  return handle > 0 && handle < kCapacity ? table->cubes[handle] : NULL;
}

static CUVIS_STATUS add(Table* table, const char* cube, CUVIS_HANDLE* handle) {
  if (cube == NULL || table->last + 1 == kCapacity) return status_error;
  *handle = ++table->last;
  table->cubes[*handle] = cube;
  return status_ok;
}

static CUVIS_STATUS drop(Table* table, CUVIS_HANDLE* handle) {
  if (find(table, *handle) == NULL) return status_error;
  table->cubes[*handle] = NULL;
  *handle = CUVIS_HANDLE_NULL;
  return status_ok;
}

CUVIS_STATUS cuvis_measurement_get_data_image_cuda(CUVIS_MESU i_mesu, const CUVIS_CHAR* i_key,
                                                   CUVIS_CUDA_IMBUFFER* o_pBuf) {
  ++calls;
  const char* cube = cuvis_stand_in_cube(i_mesu);
  if (cube == NULL || strcmp(i_key, "cube") != 0) return status_error;
  const uint32_t size = (uint32_t)strlen(cube);
  *o_pBuf = (CUVIS_CUDA_IMBUFFER){0, 1, size, size, 1, 1, imbuffer_format_uint8, NULL};
  return add(&buffers, cube, &o_pBuf->handle);
}

CUVIS_STATUS cuvis_cuda_mem_get_view(CUVIS_CUDA_MEM i_mem, CUVIS_CUDA_MEM_VIEW* o_pView) {
  ++calls;
  const char* cube = find(&buffers, i_mem);
  if (cube == NULL) return status_error;
  *o_pView = (CUVIS_CUDA_MEM_VIEW){cube, strlen(cube), 0};
  return status_ok;
}

CUVIS_STATUS cuvis_cuda_mem_copy_handle(CUVIS_CUDA_MEM i_mem, CUVIS_CUDA_MEM* o_pCopy) {
  ++calls;
  return add(&buffers, find(&buffers, i_mem), o_pCopy);
}

CUVIS_STATUS cuvis_cuda_mem_free(CUVIS_CUDA_MEM* i_mem) {
  ++calls;
  return drop(&buffers, i_mem);
}

CUVIS_STATUS cuvis_cuda_ipc_backend_available(int i_backend, int* o_pAvailable) {
  ++calls;
  *o_pAvailable =
      i_backend == CUVIS_CUDA_IPC_BACKEND_AUTO || i_backend == CUVIS_CUDA_IPC_BACKEND_POOL;
  return status_ok;
}

CUVIS_STATUS cuvis_cuda_ipc_handle_create(CUVIS_CUDA_MEM i_mem, int i_backend,
                                          CUVIS_CUDA_IPC* o_pIpc) {
  ++calls;
  if (i_backend > CUVIS_CUDA_IPC_BACKEND_POOL) return status_not_available;
  return add(&exports, find(&buffers, i_mem), o_pIpc);
}

CUVIS_STATUS cuvis_cuda_ipc_get_descriptor(CUVIS_CUDA_IPC i_ipc,
                                           CUVIS_CUDA_IPC_DESCRIPTOR* o_pDesc) {
  ++calls;
  const char* cube = find(&exports, i_ipc);
  if (cube == NULL) return status_error;
  *o_pDesc =
      (CUVIS_CUDA_IPC_DESCRIPTOR){.backend = CUVIS_CUDA_IPC_BACKEND_POOL, .size = strlen(cube)};
  return status_ok;
}

CUVIS_STATUS cuvis_cuda_ipc_handle_free(CUVIS_CUDA_IPC* i_ipc) {
  ++calls;
  return drop(&exports, i_ipc);
}

int cuvis_stand_in_cuda_calls(void) { return calls; }
