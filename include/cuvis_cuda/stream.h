/**
 * @file
 * Streams, for languages with no CUDA binding. Wherever this library takes a stream, it takes any
 * `CUstream` or `cudaStream_t` of the primary context; NULL is the default stream. The host device
 * has only NULL, and its work is done when a call returns.
 */
#ifndef CUVIS_CUDA_STREAM_H
#define CUVIS_CUDA_STREAM_H

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Creates a stream that does not wait for the default stream. The host device gives NULL. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_stream_create(int i_device, void** o_pStream);

/** Waits for the work on any stream of @p i_device, and reports a failure of that work. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_stream_synchronize(int i_device, void* i_stream);

/** Waits for this process's work on all streams of @p i_device, and reports a failure of it. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_stream_synchronize_all(int i_device);

/**
 * Orders later work on @p i_stream after all that this process has enqueued on @p i_device, on any
 * stream. Like cuvis_cuda_mem_free() it invalidates a graph capture, and waits before driver 12.5.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_stream_follow_all(int i_device, void* i_stream);

/**
 * Frees a stream from cuvis_cuda_stream_create() and sets it to NULL; its work still runs. Any
 * other stream is refused, and NULL does nothing.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_stream_free(void** i_stream);

#ifdef __cplusplus
}
#endif

#endif
