/**
 * @file
 * The version, the last error and the log.
 */
#ifndef CUVIS_CUDA_LIBRARY_H
#define CUVIS_CUDA_LIBRARY_H

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The version of these headers. */
enum {
  CUVIS_CUDA_VERSION_MAJOR = 1, /**< Also the number in the library's file name. */
  CUVIS_CUDA_VERSION_MINOR = 1, /**< Grows when something is added. */
  CUVIS_CUDA_VERSION_PATCH = 0  /**< Grows when something is mended. */
};

/** Why a call failed. Its status is #status_error unless noted. Later versions may add kinds. */
enum cuvis_cuda_error_kind_t {
  CUVIS_CUDA_ERROR_NONE = 0,           /**< No call has failed on this thread. */
  CUVIS_CUDA_ERROR_ARGUMENT = 1,       /**< An argument is null, unknown or out of range. */
  CUVIS_CUDA_ERROR_HANDLE = 2,         /**< A handle is stale, foreign or of another kind. */
  CUVIS_CUDA_ERROR_NOT_FOUND = 3,      /**< No such key or name; #status_not_available. */
  CUVIS_CUDA_ERROR_NOT_AVAILABLE = 4,  /**< No driver, GPU or backend; #status_not_available. */
  CUVIS_CUDA_ERROR_OUT_OF_MEMORY = 5,  /**< The device or the host has no memory left. */
  CUVIS_CUDA_ERROR_DRIVER = 6,         /**< The CUDA driver reported a failure. */
  CUVIS_CUDA_ERROR_SYSTEM = 7,         /**< A system call failed: a full disk, no fds left. */
  CUVIS_CUDA_ERROR_FILE_NOT_FOUND = 8, /**< A file or folder does not exist. */
  CUVIS_CUDA_ERROR_DAMAGED = 9,        /**< A file, descriptor or message is malformed. */
  CUVIS_CUDA_ERROR_UNSUPPORTED = 10,   /**< Well-formed, but of a kind that is not handled. */
  CUVIS_CUDA_ERROR_LIMIT = 11,         /**< Past a stated limit. */
  CUVIS_CUDA_ERROR_CANCELLED = 12,     /**< The progress callback asked to stop. */
  CUVIS_CUDA_ERROR_TIMEOUT = 13,       /**< The time to wait is up; #status_timeout. */
  CUVIS_CUDA_ERROR_ENDED = 14,         /**< The export has ended. */
  CUVIS_CUDA_ERROR_UNREACHABLE = 15,   /**< The exporter is gone, or its socket is out of reach. */
  CUVIS_CUDA_ERROR_PERMISSION = 16,    /**< An untrusted user, or something that is read-only. */
  CUVIS_CUDA_ERROR_COMPILE = 17,       /**< The driver could not compile or load a module. */
  CUVIS_CUDA_ERROR_INTERNAL = 18,      /**< A fault of this library. */
  CUVIS_CUDA_ERROR_CLOSED = 19,        /**< The channel has ended, and no frame is due. */
  CUVIS_CUDA_ERROR_IN_USE = 20         /**< Another publisher has the name. */
};

/** How much a log message matters. */
enum cuvis_cuda_log_level_t {
  CUVIS_CUDA_LOG_WARNING = 1, /**< The call went on, but something was left out or refused. */
  CUVIS_CUDA_LOG_INFO = 2     /**< A choice that the library made. */
};

/**
 * Receives one log message, valid during the call. Calls never overlap, and may come from the
 * library's own threads. The callback must not call this library.
 */
typedef void (*cuvis_cuda_log_callback_t)(int i_level, const CUVIS_CHAR* i_message, void* i_pUser);

/** Gives the version of the library that is loaded. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_get_version(int* o_pMajor, int* o_pMinor, int* o_pPatch);

/**
 * The message of this thread's last failed call, or "" if none has failed. It stays valid until the
 * thread's next failure. It may quote bytes of a file or a path as they are.
 */
CUVIS_CUDA_API const CUVIS_CHAR* cuvis_cuda_last_error_msg(void);

/** The #cuvis_cuda_error_kind_t of this thread's last failed call. */
CUVIS_CUDA_API int cuvis_cuda_last_error_kind(void);

/**
 * Sends the process's log to @p i_callback, or with NULL nowhere, which is the default. Once this
 * returns, the former callback is not running and is not called again.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_log_set_callback(cuvis_cuda_log_callback_t i_callback,
                                                        void* i_pUser);

#ifdef __cplusplus
}
#endif

#endif
