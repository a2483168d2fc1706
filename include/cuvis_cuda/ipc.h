/**
 * @file
 * Opening an export, in this process or any other on the machine.
 */
#ifndef CUVIS_CUDA_IPC_H
#define CUVIS_CUDA_IPC_H

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The length of a payload: an image's geometry and its descriptor, in the cuvis SDK's format. */
enum { CUVIS_CUDA_IPC_PAYLOAD_SIZE = 208 /**< In bytes. */ };

/** The bits of cuvis_cuda_open_options_t::flags. */
enum cuvis_cuda_open_flag_t {
  /** This library refuses to write to the import. With VMM and HOST any other write faults. */
  CUVIS_CUDA_OPEN_READ_ONLY = 1,
  CUVIS_CUDA_OPEN_DEVICE_SET = 2, /**< `device` is set. */
  CUVIS_CUDA_OPEN_FD_SET = 4      /**< `fd` is set. */
};

/** How to open an export. */
typedef struct cuvis_cuda_open_options_t {
  uint64_t struct_size; /**< Set by the caller. */
  uint32_t flags;       /**< Any of #cuvis_cuda_open_flag_t. */
  /** The GPU to map onto, a peer of the one that holds the memory. By default, that one. */
  int32_t device;
  /**
   * For a POOL or VMM descriptor made by the cuvis SDK: this process's copy of the exporter's file
   * descriptor, which the caller still closes. By default it is taken with `pidfd_getfd`.
   */
  int32_t fd;
  uint32_t timeout_ms; /**< How long the exporter may take to answer; 10,000 by default. */
} cuvis_cuda_open_options_t;

/** What an export shares. */
typedef struct cuvis_cuda_ipc_info_t {
  uint64_t struct_size; /**< Set by the caller. */
  int32_t backend;      /**< Never AUTO. */
  int32_t is_snapshot;  /**< 1 for a copy of the buffer, 0 for the buffer itself. */
} cuvis_cuda_ipc_info_t;

/**
 * Maps an export without a copy. The handle carries the exporter's image description, and is freed
 * with cuvis_cuda_mem_free().
 *
 * The import holds a lease: the exporter may free its handles at once, and the memory is not reused
 * until the import is freed or this process ends. A descriptor made by the cuvis SDK has no lease,
 * so its exporter must keep the buffer.
 *
 * Fails with #CUVIS_CUDA_ERROR_ENDED after the export was freed, #CUVIS_CUDA_ERROR_UNREACHABLE if
 * the exporter is gone, #CUVIS_CUDA_ERROR_PERMISSION if either user does not trust the other, and
 * #status_not_available if this process cannot see the GPU.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_ipc_open(const CUVIS_CUDA_IPC_DESCRIPTOR* i_pDesc,
                                                const cuvis_cuda_open_options_t* i_pOptions,
                                                CUVIS_CUDA_MEM* o_pMem);

/** Tells whether an export shares the buffer itself. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_ipc_get_info(CUVIS_CUDA_IPC i_ipc,
                                                    cuvis_cuda_ipc_info_t* o_pInfo);

/**
 * Writes an export's payload into @p i_capacity bytes, at least #CUVIS_CUDA_IPC_PAYLOAD_SIZE. For a
 * buffer that the SDK's format cannot describe, the format is 0; this library
 * still opens it with its true description.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_ipc_get_payload(CUVIS_CUDA_IPC i_ipc, void* o_pPayload,
                                                       uint64_t i_capacity);

/** Opens a payload written by this library or the cuvis SDK, as cuvis_cuda_ipc_open() does. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_ipc_open_payload(const void* i_pPayload, uint64_t i_size,
                                                        const cuvis_cuda_open_options_t* i_pOptions,
                                                        CUVIS_CUDA_MEM* o_pMem);

#ifdef __cplusplus
}
#endif

#endif
