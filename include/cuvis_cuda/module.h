/**
 * @file
 * Loading and launching GPU code. On the host device a load is #status_not_available.
 */
#ifndef CUVIS_CUDA_MODULE_H
#define CUVIS_CUDA_MODULE_H

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

#define CUVIS_CUDA_MODULE CUVIS_HANDLE   /**< Code loaded onto a GPU. */
#define CUVIS_CUDA_FUNCTION CUVIS_HANDLE /**< A kernel of a module. */
#define CUVIS_CUDA_TEXTURE CUVIS_HANDLE  /**< A texture reference of a module. */

/** The bits of cuvis_cuda_jit_options_t::flags. */
enum cuvis_cuda_jit_flag_t {
  CUVIS_CUDA_JIT_OPTIMIZATION_SET = 1, /**< `optimization_level` is set. */
  CUVIS_CUDA_JIT_DEBUG_INFO = 2,       /**< Generate debug information. */
  CUVIS_CUDA_JIT_LINE_INFO = 4,        /**< Generate line numbers. */
  CUVIS_CUDA_JIT_VERBOSE = 8           /**< Write more to the info log. */
};

/** What to use when a fatbin has no cubin for exactly this GPU. */
enum cuvis_cuda_jit_fallback_t {
  CUVIS_CUDA_JIT_PREFER_PTX = 0,   /**< Compile its PTX. */
  CUVIS_CUDA_JIT_PREFER_BINARY = 1 /**< Take a compatible cubin. */
};

/** How the driver compiles PTX. */
typedef struct cuvis_cuda_jit_options_t {
  uint64_t struct_size;        /**< Set by the caller. */
  uint32_t flags;              /**< Any of #cuvis_cuda_jit_flag_t. */
  uint32_t max_registers;      /**< Per thread. */
  uint32_t threads_per_block;  /**< The block size that must be possible; excludes `target`. */
  uint32_t optimization_level; /**< 0 to 4; by default 4. */
  uint32_t target;             /**< 10 * major + minor; by default the device's. */
  int32_t fallback;            /**< A #cuvis_cuda_jit_fallback_t. */
} cuvis_cuda_jit_options_t;

/** What loading a module took. */
typedef struct cuvis_cuda_module_info_t {
  uint64_t struct_size;       /**< Set by the caller. */
  double compile_ms;          /**< Time in the compiler and linker, as the driver reports it. */
  const CUVIS_CHAR* info_log; /**< Valid while the module's handle lives. */
} cuvis_cuda_module_info_t;

/** What a kernel needs. */
typedef struct cuvis_cuda_function_attributes_t {
  uint64_t struct_size;          /**< Set by the caller. */
  uint64_t shared_bytes;         /**< Static shared memory per block. */
  uint64_t constant_bytes;       /**< Constant memory. */
  uint64_t local_bytes;          /**< Local memory per thread. */
  int32_t max_threads_per_block; /**< The largest block that launches. */
  int32_t registers;             /**< Per thread. */
  int32_t ptx_version;           /**< The virtual architecture, as 10 * major + minor. */
  int32_t binary_version;        /**< The real architecture, likewise. */
} cuvis_cuda_function_attributes_t;

/** The shape of a launch. An extent of 0 means 1. */
typedef struct cuvis_cuda_launch_t {
  uint64_t struct_size;  /**< Set by the caller. */
  uint32_t grid[3];      /**< Blocks in x, y and z. */
  uint32_t block[3];     /**< Threads of a block in x, y and z. */
  uint64_t shared_bytes; /**< Dynamic shared memory per block, up to all that the GPU offers. */
  void* stream;          /**< The stream to launch on. */
} cuvis_cuda_launch_t;

/**
 * Loads PTX, a cubin or a fatbin of up to 1 GiB; PTX needs no closing NUL. If the driver refuses
 * it, the kind is #CUVIS_CUDA_ERROR_COMPILE and the message ends with the compiler's error log.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_module_load(int i_device, const void* i_pCode,
                                                   uint64_t i_size,
                                                   const cuvis_cuda_jit_options_t* i_pOptions,
                                                   CUVIS_CUDA_MODULE* o_pModule);

/** Loads a file as cuvis_cuda_module_load() loads memory. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_module_load_file(int i_device, const CUVIS_CHAR* i_path,
                                                        const cuvis_cuda_jit_options_t* i_pOptions,
                                                        CUVIS_CUDA_MODULE* o_pModule);

/** Gives the compile time and the info log. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_module_get_info(CUVIS_CUDA_MODULE i_module,
                                                       cuvis_cuda_module_info_t* o_pInfo);

/**
 * Sets the handle to 0. The module is unloaded once all that was looked up in it has been freed
 * too; that last free, of whatever kind, may wait for the GPU and invalidate a graph capture.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_module_free(CUVIS_CUDA_MODULE* i_module);

/** Looks up a kernel by its mangled name; an unknown one is #status_not_available. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_module_get_function(CUVIS_CUDA_MODULE i_module,
                                                           const CUVIS_CHAR* i_name,
                                                           CUVIS_CUDA_FUNCTION* o_pFunction);

/** Looks up a global variable, as a memory handle of its size. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_module_get_global(CUVIS_CUDA_MODULE i_module,
                                                         const CUVIS_CHAR* i_name,
                                                         CUVIS_CUDA_MEM* o_pMem);

/** Looks up a texture reference, which PTX declares as `.texref`. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_module_get_texture(CUVIS_CUDA_MODULE i_module,
                                                          const CUVIS_CHAR* i_name,
                                                          CUVIS_CUDA_TEXTURE* o_pTexture);

/** Describes a kernel. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_function_get_attributes(
    CUVIS_CUDA_FUNCTION i_function, cuvis_cuda_function_attributes_t* o_pAttributes);

/**
 * Enqueues a kernel and returns. @p i_ppArguments holds @p i_count pointers, one to the value of
 * each parameter; a buffer is passed as its `device_ptr`. From driver 12.4 on, a wrong count is
 * refused. A launch past the limits of the kernel or the GPU is #CUVIS_CUDA_ERROR_LIMIT.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_function_launch(CUVIS_CUDA_FUNCTION i_function,
                                                       const cuvis_cuda_launch_t* i_pLaunch,
                                                       const void* const* i_ppArguments,
                                                       uint64_t i_count);

/** Frees a kernel's handle and sets it to 0. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_function_free(CUVIS_CUDA_FUNCTION* i_function);

/**
 * Binds a whole buffer as a one-dimensional texture, whose texels are @p i_channels (1, 2 or 4)
 * elements of a #cuvis_cuda_format_t other than float64; integers are fetched as integers. The
 * buffer must have the GPU's texture alignment, as every allocation does. The module keeps it alive
 * until the reference is bound anew or the module is unloaded.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_texture_bind(CUVIS_CUDA_TEXTURE i_texture,
                                                    CUVIS_CUDA_MEM i_mem, int i_format,
                                                    int i_channels);

/** Frees a texture reference's handle and sets it to 0. Its binding stays. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_texture_free(CUVIS_CUDA_TEXTURE* i_texture);

#ifdef __cplusplus
}
#endif

#endif
