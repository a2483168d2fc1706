// Compiles only while the headers agree with the cuvis SDK 3.6 on every name, value, layout and
// signature. Unlike the baseline, nothing rewrites this file.
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "cuvis_cuda.h"

#define SPELLED(...) #__VA_ARGS__
#define EXPANDED(...) std::string_view(SPELLED(__VA_ARGS__))

#define FIELD(type, name, field_type, offset)                      \
  static_assert(std::is_same_v<decltype(type::name), field_type>); \
  static_assert(offsetof(type, name) == (offset))

#define FUNCTION(name, ...) \
  static_assert(std::is_same_v<decltype(name), cuvis_status_t(__VA_ARGS__)>)

// The base types are macros, which a typedef would not satisfy.
static_assert(EXPANDED(CUVIS_HANDLE) == "int32_t");
static_assert(EXPANDED(CUVIS_INT) == "int32_t");
static_assert(EXPANDED(CUVIS_MESU) == "int32_t");
static_assert(EXPANDED(CUVIS_CUDA_MEM) == "int32_t");
static_assert(EXPANDED(CUVIS_CUDA_IPC) == "int32_t");
static_assert(EXPANDED(CUVIS_CHAR) == "char");
static_assert(EXPANDED(CUVIS_SIZE) == "uint64_t");
static_assert(EXPANDED(CUVIS_STATUS) == "enum cuvis_status_t");
static_assert(EXPANDED(CUVIS_CUDA_IMBUFFER) == "struct cuvis_cuda_imbuffer_t");
static_assert(EXPANDED(CUVIS_CUDA_MEM_VIEW) == "struct cuvis_cuda_mem_view_t");
static_assert(EXPANDED(CUVIS_CUDA_IPC_DESCRIPTOR) == "struct cuvis_cuda_ipc_descriptor_t");
static_assert(EXPANDED(SDK_CAPI).empty());
static_assert(EXPANDED(SDK_CCALL).empty());
static_assert(CUVIS_HANDLE_NULL == 0);
static_assert(CUVIS_MAXBUF == 256);
static_assert(EXPANDED(CUVIS_IMBUFFER_FORMAT) == "enum cuvis_imbuffer_format_t");

static_assert(std::string_view(CUVIS_MESU_CUBE_KEY) == "cube");
static_assert(std::string_view(CUVIS_MESU_CUBE_INFO_KEY) == "cube_info_layer");
static_assert(CUVIS_MESU_INFO_OVERILLUMINATED == 1);
static_assert(CUVIS_MESU_INFO_BAD_PIXEL == 2);
static_assert(CUVIS_MESU_INFO_OVERILLUMINATED_REFERENCE == 4);
static_assert(CUVIS_MESU_INFO_UNDERFLOW_MEASUREMENT_MIN_DARK == 8);
static_assert(CUVIS_MESU_INFO_UNDERFLOW_WHITE_MIN_DARK == 16);
static_assert(CUVIS_MESU_INFO_REFERENCE_CALC_OVERFLOW == 32);
static_assert(CUVIS_MESU_INFO_INCOMPLETE == 64);

static_assert(sizeof(cuvis_status_t) == 4);
static_assert(status_ok == 1);
static_assert(status_error == -1);
static_assert(status_deferred == -10);
static_assert(status_overwritten == -11);
static_assert(status_timeout == -12);
static_assert(status_no_measurement == -20);
static_assert(status_not_available == -30);
static_assert(status_not_processed == -41);
static_assert(status_not_stored == -42);
static_assert(status_no_view == -43);

static_assert(sizeof(cuvis_imbuffer_format_t) == 4);
static_assert(imbuffer_format_uint8 == 1);
static_assert(imbuffer_format_uint16 == 2);
static_assert(imbuffer_format_uint32 == 3);
static_assert(imbuffer_format_float == 4);

static_assert(CUVIS_CUDA_IPC_BACKEND_AUTO == 0);
static_assert(CUVIS_CUDA_IPC_BACKEND_POOL == 1);
static_assert(CUVIS_CUDA_IPC_BACKEND_LEGACY == 2);
static_assert(CUVIS_CUDA_IPC_BACKEND_VMM == 3);
static_assert(CUVIS_CUDA_IPC_HANDLE_NONE == 0);
static_assert(CUVIS_CUDA_IPC_HANDLE_WIN32 == 1);
static_assert(CUVIS_CUDA_IPC_HANDLE_WIN32_KMT == 2);
static_assert(CUVIS_CUDA_IPC_HANDLE_POSIX_FD == 3);
static_assert(CUVIS_CUDA_IPC_BLOB_MAX == 64);
static_assert(CUVIS_CUDA_IPC_PTR_BLOB_MAX == 64);

static_assert(sizeof(cuvis_cuda_imbuffer_t) == 40);
FIELD(cuvis_cuda_imbuffer_t, handle, int32_t, 0);
FIELD(cuvis_cuda_imbuffer_t, bytes, uint32_t, 4);
FIELD(cuvis_cuda_imbuffer_t, length, uint32_t, 8);
FIELD(cuvis_cuda_imbuffer_t, width, uint32_t, 12);
FIELD(cuvis_cuda_imbuffer_t, height, uint32_t, 16);
FIELD(cuvis_cuda_imbuffer_t, channels, uint16_t, 20);
FIELD(cuvis_cuda_imbuffer_t, format, cuvis_imbuffer_format_t, 24);
FIELD(cuvis_cuda_imbuffer_t, wavelength, const uint32_t*, 32);

static_assert(sizeof(cuvis_cuda_mem_view_t) == 24);
FIELD(cuvis_cuda_mem_view_t, device_ptr, const void*, 0);
FIELD(cuvis_cuda_mem_view_t, size, uint64_t, 8);
FIELD(cuvis_cuda_mem_view_t, device_ordinal, int32_t, 16);

static_assert(sizeof(cuvis_cuda_ipc_descriptor_t) == 184);
FIELD(cuvis_cuda_ipc_descriptor_t, backend, int32_t, 0);
FIELD(cuvis_cuda_ipc_descriptor_t, device_ordinal, int32_t, 4);
FIELD(cuvis_cuda_ipc_descriptor_t, handle_type, int32_t, 8);
FIELD(cuvis_cuda_ipc_descriptor_t, blob_len, uint32_t, 12);
FIELD(cuvis_cuda_ipc_descriptor_t, size, uint64_t, 16);
FIELD(cuvis_cuda_ipc_descriptor_t, alloc_size, uint64_t, 24);
FIELD(cuvis_cuda_ipc_descriptor_t, offset, uint64_t, 32);
FIELD(cuvis_cuda_ipc_descriptor_t, exporter_pid, uint64_t, 40);
FIELD(cuvis_cuda_ipc_descriptor_t, blob, uint8_t[64], 48);
FIELD(cuvis_cuda_ipc_descriptor_t, ptr_blob_len, uint32_t, 112);
FIELD(cuvis_cuda_ipc_descriptor_t, _pad, uint32_t, 116);
FIELD(cuvis_cuda_ipc_descriptor_t, ptr_blob, uint8_t[64], 120);

FUNCTION(cuvis_measurement_get_data_image_cuda, int32_t, const char*, cuvis_cuda_imbuffer_t*);
FUNCTION(cuvis_cuda_mem_get_view, int32_t, cuvis_cuda_mem_view_t*);
FUNCTION(cuvis_cuda_mem_copy_handle, int32_t, int32_t*);
FUNCTION(cuvis_cuda_mem_free, int32_t*);
FUNCTION(cuvis_cuda_ipc_backend_available, int, int*);
FUNCTION(cuvis_cuda_ipc_handle_create, int32_t, int, int32_t*);
FUNCTION(cuvis_cuda_ipc_get_descriptor, int32_t, cuvis_cuda_ipc_descriptor_t*);
FUNCTION(cuvis_cuda_ipc_handle_free, int32_t*);
