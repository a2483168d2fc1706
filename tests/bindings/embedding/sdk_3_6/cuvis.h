/* Stands in for the header of cuvis SDK 3.6, which adds the CUDA group. */
#ifndef CUVIS_SDK_C_H
#include "../sdk_3_5/cuvis.h"

#define CUVIS_CUDA_MEM CUVIS_HANDLE
#define CUVIS_CUDA_IPC CUVIS_HANDLE
#define CUVIS_CUDA_IMBUFFER struct cuvis_cuda_imbuffer_t
#define CUVIS_CUDA_MEM_VIEW struct cuvis_cuda_mem_view_t
#define CUVIS_CUDA_IPC_DESCRIPTOR struct cuvis_cuda_ipc_descriptor_t

enum {
  CUVIS_CUDA_IPC_BACKEND_AUTO = 0,
  CUVIS_CUDA_IPC_BACKEND_POOL = 1,
  CUVIS_CUDA_IPC_BACKEND_LEGACY = 2,
  CUVIS_CUDA_IPC_BACKEND_VMM = 3
};
enum {
  CUVIS_CUDA_IPC_HANDLE_NONE = 0,
  CUVIS_CUDA_IPC_HANDLE_WIN32 = 1,
  CUVIS_CUDA_IPC_HANDLE_WIN32_KMT = 2,
  CUVIS_CUDA_IPC_HANDLE_POSIX_FD = 3
};
enum { CUVIS_CUDA_IPC_BLOB_MAX = 64, CUVIS_CUDA_IPC_PTR_BLOB_MAX = 64 };

struct cuvis_cuda_imbuffer_t {
  CUVIS_CUDA_MEM handle;
  uint32_t bytes;
  uint32_t length;
  uint32_t width;
  uint32_t height;
  uint16_t channels;
  enum cuvis_imbuffer_format_t format;
  const uint32_t* wavelength;
};

struct cuvis_cuda_mem_view_t {
  const void* device_ptr;
  uint64_t size;
  int32_t device_ordinal;
};

struct cuvis_cuda_ipc_descriptor_t {
  int32_t backend;
  int32_t device_ordinal;
  int32_t handle_type;
  uint32_t blob_len;
  uint64_t size;
  uint64_t alloc_size;
  uint64_t offset;
  uint64_t exporter_pid;
  uint8_t blob[CUVIS_CUDA_IPC_BLOB_MAX];
  uint32_t ptr_blob_len;
  uint32_t _pad;
  uint8_t ptr_blob[CUVIS_CUDA_IPC_PTR_BLOB_MAX];
};

#ifdef __cplusplus
extern "C" {
#endif

SDK_CAPI CUVIS_STATUS SDK_CCALL cuvis_measurement_get_data_image_cuda(CUVIS_MESU i_mesu,
                                                                      const CUVIS_CHAR* i_key,
                                                                      CUVIS_CUDA_IMBUFFER* o_pBuf);
SDK_CAPI CUVIS_STATUS SDK_CCALL cuvis_cuda_mem_get_view(CUVIS_CUDA_MEM i_mem,
                                                        CUVIS_CUDA_MEM_VIEW* o_pView);
SDK_CAPI CUVIS_STATUS SDK_CCALL cuvis_cuda_mem_copy_handle(CUVIS_CUDA_MEM i_mem,
                                                           CUVIS_CUDA_MEM* o_pCopy);
SDK_CAPI CUVIS_STATUS SDK_CCALL cuvis_cuda_mem_free(CUVIS_CUDA_MEM* i_mem);
SDK_CAPI CUVIS_STATUS SDK_CCALL cuvis_cuda_ipc_backend_available(int i_backend, int* o_pAvailable);
SDK_CAPI CUVIS_STATUS SDK_CCALL cuvis_cuda_ipc_handle_create(CUVIS_CUDA_MEM i_mem, int i_backend,
                                                             CUVIS_CUDA_IPC* o_pIpc);
SDK_CAPI CUVIS_STATUS SDK_CCALL cuvis_cuda_ipc_get_descriptor(CUVIS_CUDA_IPC i_ipc,
                                                              CUVIS_CUDA_IPC_DESCRIPTOR* o_pDesc);
SDK_CAPI CUVIS_STATUS SDK_CCALL cuvis_cuda_ipc_handle_free(CUVIS_CUDA_IPC* i_ipc);

/* How many calls the eight have taken. */
SDK_CAPI int SDK_CCALL cuvis_stand_in_cuda_calls(void);

#ifdef __cplusplus
}
#endif

#endif
