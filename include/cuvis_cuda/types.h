/**
 * @file
 * The types that this library has in common with the cuvis SDK. What a `cuvis.h` included earlier
 * has defined is left out.
 *
 * The structs that the other headers add begin with `struct_size`, which the caller sets to the
 * struct's `sizeof`, for results too. In options, zero means the default, and NULL all defaults.
 */
#ifndef CUVIS_CUDA_TYPES_H
#define CUVIS_CUDA_TYPES_H

#include <stdint.h>

/** Marks a function that the library exports. */
#define CUVIS_CUDA_API __attribute__((visibility("default")))

#ifndef CUVIS_SDK_C_H

#define SDK_CAPI  /**< The SDK's export mark, empty on Linux. */
#define SDK_CCALL /**< The SDK's calling convention, empty on Linux. */

#define CUVIS_CHAR char                  /**< One byte of text. */
#define CUVIS_INT int32_t                /**< A signed number. */
#define CUVIS_SIZE uint64_t              /**< A count of bytes or elements. */
#define CUVIS_MAXBUF 256                 /**< The length of a fixed text field. */
#define CUVIS_HANDLE int32_t             /**< The number by which an object is known. */
#define CUVIS_HANDLE_NULL 0              /**< The handle of no object. */
#define CUVIS_MESU CUVIS_HANDLE          /**< A measurement: images by key. */
#define CUVIS_STATUS enum cuvis_status_t /**< What a function returns. */

/** An element type. */
#define CUVIS_IMBUFFER_FORMAT enum cuvis_imbuffer_format_t

/** The key of a measurement's cube. */
#define CUVIS_MESU_CUBE_KEY "cube"
/**
 * The key under which the SDK keeps one `uint16_t` for each pixel of the cube: 0 for a good pixel,
 * or a sum of the `CUVIS_MESU_INFO_` bits. cuvis_cuda_conversion_run_flags() computes one.
 */
#define CUVIS_MESU_CUBE_INFO_KEY "cube_info_layer"

/** At least one band of the pixel is saturated. */
#define CUVIS_MESU_INFO_OVERILLUMINATED 1
/** The sensor's pixel is faulty. */
#define CUVIS_MESU_INFO_BAD_PIXEL 2
/** The white reference is saturated at this pixel. */
#define CUVIS_MESU_INFO_OVERILLUMINATED_REFERENCE 4
/** The scene is darker than the dark reference. */
#define CUVIS_MESU_INFO_UNDERFLOW_MEASUREMENT_MIN_DARK 8
/** The white reference is darker than the dark reference. */
#define CUVIS_MESU_INFO_UNDERFLOW_WHITE_MIN_DARK 16
/** The reflectance is too large for the cube's element type. */
#define CUVIS_MESU_INFO_REFERENCE_CALC_OVERFLOW 32
/** Part of the pixel's spectrum is missing. */
#define CUVIS_MESU_INFO_INCOMPLETE 64

/** How a call ended. Success is 1, so compare with #status_ok. */
enum cuvis_status_t {
  status_ok = 1,               /**< It succeeded. */
  status_error = -1,           /**< It failed. */
  status_deferred = -10,       /**< Returned by the SDK alone. */
  status_overwritten = -11,    /**< Returned by the SDK alone. */
  status_timeout = -12,        /**< Its time ran out. */
  status_no_measurement = -20, /**< Returned by the SDK alone. */
  status_not_available = -30,  /**< The key, symbol, backend or driver is not there. */
  status_not_processed = -41,  /**< Returned by the SDK alone. */
  status_not_stored = -42,     /**< Returned by the SDK alone. */
  status_no_view = -43         /**< Returned by the SDK alone. */
};

/** The element types of #cuvis_cuda_imbuffer_t. */
enum cuvis_imbuffer_format_t {
  imbuffer_format_uint8 = 1,  /**< `uint8_t` */
  imbuffer_format_uint16 = 2, /**< `uint16_t` */
  imbuffer_format_uint32 = 3, /**< `uint32_t` */
  imbuffer_format_float = 4   /**< `float` */
};

#endif

/* A cuvis.h has these from SDK 3.6 on. */
#ifndef CUVIS_CUDA_MEM

#define CUVIS_CUDA_MEM CUVIS_HANDLE /**< A counted reference to a buffer. */
#define CUVIS_CUDA_IPC CUVIS_HANDLE /**< A live export of a buffer. */

#define CUVIS_CUDA_IMBUFFER struct cuvis_cuda_imbuffer_t             /**< An image. */
#define CUVIS_CUDA_MEM_VIEW struct cuvis_cuda_mem_view_t             /**< A buffer's address. */
#define CUVIS_CUDA_IPC_DESCRIPTOR struct cuvis_cuda_ipc_descriptor_t /**< An export's address. */

/** The ways in which GPU memory is allocated and shared. */
enum {
  CUVIS_CUDA_IPC_BACKEND_AUTO = 0,   /**< The first of VMM, POOL and LEGACY that works. */
  CUVIS_CUDA_IPC_BACKEND_POOL = 1,   /**< A shareable memory pool; buffers of up to 4 GiB. */
  CUVIS_CUDA_IPC_BACKEND_LEGACY = 2, /**< `cuMemAlloc` and an IPC memory handle. */
  CUVIS_CUDA_IPC_BACKEND_VMM = 3     /**< Virtual memory management. */
};

/** The kinds of operating-system handle in a descriptor. */
enum {
  CUVIS_CUDA_IPC_HANDLE_NONE = 0,      /**< None is needed. */
  CUVIS_CUDA_IPC_HANDLE_WIN32 = 1,     /**< Windows only; refused here. */
  CUVIS_CUDA_IPC_HANDLE_WIN32_KMT = 2, /**< Windows only; refused here. */
  CUVIS_CUDA_IPC_HANDLE_POSIX_FD = 3   /**< A file descriptor of the exporter. */
};

/** The room in a descriptor. */
enum {
  CUVIS_CUDA_IPC_BLOB_MAX = 64,    /**< Bytes of `blob`. */
  CUVIS_CUDA_IPC_PTR_BLOB_MAX = 64 /**< Bytes of `ptr_blob`. */
};

/** An image whose element `(y * width + x) * channels + c` is channel c of pixel (x, y). */
struct cuvis_cuda_imbuffer_t {
  CUVIS_CUDA_MEM handle;               /**< A reference that the receiver frees. */
  uint32_t bytes;                      /**< Bytes in one element. */
  uint32_t length;                     /**< Bytes in the whole image. */
  uint32_t width;                      /**< Pixels in a line. */
  uint32_t height;                     /**< Lines. */
  uint16_t channels;                   /**< Elements in a pixel. */
  enum cuvis_imbuffer_format_t format; /**< The type of an element. */
  const uint32_t* wavelength; /**< Whole nanometres per channel, or NULL; lives with the buffer. */
};

/** Where a buffer lies in this process. */
struct cuvis_cuda_mem_view_t {
  const void* device_ptr; /**< Its first byte; a host pointer on the host device. */
  uint64_t size;          /**< Its exact length in bytes. */
  int32_t device_ordinal; /**< The device on which the pointer is valid. */
};

/** An export, as plain bytes for another process. Copy it whole: the unused bytes matter too. */
struct cuvis_cuda_ipc_descriptor_t {
  int32_t backend;                       /**< Never AUTO. */
  int32_t device_ordinal;                /**< The device, as the exporter numbers it. */
  int32_t handle_type;                   /**< What `blob` holds. */
  uint32_t blob_len;                     /**< Bytes that the backend uses of `blob`. */
  uint64_t size;                         /**< Where the data ends: this includes `offset`. */
  uint64_t alloc_size;                   /**< Bytes to map. */
  uint64_t offset;                       /**< Where the data starts in the mapping. */
  uint64_t exporter_pid;                 /**< The exporter, in its own PID namespace. */
  uint8_t blob[CUVIS_CUDA_IPC_BLOB_MAX]; /**< A file descriptor, or LEGACY's memory handle. */
  uint32_t ptr_blob_len;                 /**< Bytes that the backend uses of `ptr_blob`. */
  uint32_t _pad;                         /**< Zero. */
  uint8_t ptr_blob[CUVIS_CUDA_IPC_PTR_BLOB_MAX]; /**< POOL's pointer export data. */
};

#endif

/** The host device: shareable main memory behind the same interface as a GPU's. */
enum {
  CUVIS_CUDA_DEVICE_HOST = -1,    /**< Its device number. */
  CUVIS_CUDA_IPC_BACKEND_HOST = 4 /**< Its only backend. See cuvis_cuda_mem_alloc(). */
};

#endif
