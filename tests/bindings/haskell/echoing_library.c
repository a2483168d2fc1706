/* A libcuvis_cuda.so.1 whose calls fail with a message that spells out the structs they were given.
 * It shows what no driver without a GPU can: that each option and kernel argument lands in its
 * field. It lacks all other functions, as an older library would.
 */
#include <cuvis_cuda.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static char message[256];

#define ECHO(...) ((void)snprintf(message, sizeof message, __VA_ARGS__), status_error)

const char* cuvis_cuda_last_error_msg(void) { return message; }

int cuvis_cuda_last_error_kind(void) { return 99; }

/* NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter): the header's signatures */
#pragma GCC diagnostic ignored "-Wunused-parameter"

CUVIS_STATUS cuvis_cuda_ipc_open_payload(const void* i_pPayload, uint64_t i_size,
                                         const cuvis_cuda_open_options_t* i_pOptions,
                                         CUVIS_CUDA_MEM* o_pMem) {
  return ECHO("flags %u device %d timeout %u", i_pOptions->flags, i_pOptions->device,
              i_pOptions->timeout_ms);
}

CUVIS_STATUS cuvis_cuda_subscriber_create(const char* i_name,
                                          const cuvis_cuda_subscriber_options_t* i_pOptions,
                                          CUVIS_CUDA_SUBSCRIBER* o_pSubscriber) {
  return ECHO("flags %u policy %d quota %u device %d timeout %" PRIu64, i_pOptions->flags,
              i_pOptions->policy, i_pOptions->quota, i_pOptions->device, i_pOptions->timeout_ms);
}

CUVIS_STATUS cuvis_cuda_module_load_file(int i_device, const char* i_path,
                                         const cuvis_cuda_jit_options_t* i_pOptions,
                                         CUVIS_CUDA_MODULE* o_pModule) {
  if (strcmp(i_path, "loads") == 0) return status_ok;
  return ECHO("flags %u registers %u threads %u level %u target %u fallback %d", i_pOptions->flags,
              i_pOptions->max_registers, i_pOptions->threads_per_block,
              i_pOptions->optimization_level, i_pOptions->target, i_pOptions->fallback);
}

CUVIS_STATUS cuvis_cuda_module_get_info(CUVIS_CUDA_MODULE i_module,
                                        cuvis_cuda_module_info_t* o_pInfo) {
  o_pInfo->info_log = "";
  return status_ok;
}

CUVIS_STATUS cuvis_cuda_module_get_function(CUVIS_CUDA_MODULE i_module, const char* i_name,
                                            CUVIS_CUDA_FUNCTION* o_pFunction) {
  return status_ok;
}

CUVIS_STATUS cuvis_cuda_function_get_attributes(CUVIS_CUDA_FUNCTION i_function,
                                                cuvis_cuda_function_attributes_t* o_pAttributes) {
  *o_pAttributes = (cuvis_cuda_function_attributes_t){sizeof *o_pAttributes, 1, 2, 3, 4, 5, 6, 7};
  return status_ok;
}

CUVIS_STATUS cuvis_cuda_mem_alloc(int i_device, uint64_t i_size, int i_backend,
                                  CUVIS_CUDA_MEM* o_pMem) {
  return status_ok;
}

CUVIS_STATUS cuvis_cuda_mem_copy_handle(CUVIS_CUDA_MEM i_mem, CUVIS_CUDA_MEM* o_pCopy) {
  return status_ok;
}

CUVIS_STATUS cuvis_cuda_mem_get_view(CUVIS_CUDA_MEM i_mem, CUVIS_CUDA_MEM_VIEW* o_pView) {
  *o_pView = (CUVIS_CUDA_MEM_VIEW){(const void*)0xABCDEF012345, 1, 0};
  return status_ok;
}

/* The kernel takes a pointer, a uint16_t and a double. */
CUVIS_STATUS cuvis_cuda_function_launch(CUVIS_CUDA_FUNCTION i_function,
                                        const cuvis_cuda_launch_t* i_pLaunch,
                                        const void* const* i_ppArguments, uint64_t i_count) {
  if (i_count != 3) return ECHO("%" PRIu64 " arguments", i_count);
  const uint32_t* grid = i_pLaunch->grid;
  const uint32_t* block = i_pLaunch->block;
  return ECHO("grid %u %u %u block %u %u %u shared %" PRIu64 " arguments %p %d %g", grid[0],
              grid[1], grid[2], block[0], block[1], block[2], i_pLaunch->shared_bytes,
              *(void* const*)i_ppArguments[0], *(const uint16_t*)i_ppArguments[1],
              *(const double*)i_ppArguments[2]);
}

/* NOLINTEND(misc-unused-parameters, readability-non-const-parameter) */
