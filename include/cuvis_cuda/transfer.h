/**
 * @file
 * Moving and filling bytes. Offsets and sizes are in bytes unless noted; a size of 0 does nothing.
 *
 * A plain call runs after the work on the default stream, as `cudaMemcpy` does, and has finished
 * when it returns. An `_async` call runs in the order of the given stream. It returns at once
 * unless pageable host memory takes part: then it may wait for the stream, and is done with that
 * memory when it returns, so a stream that captures a graph refuses it. Pinned memory must stay
 * untouched until the stream has passed the call.
 */
#ifndef CUVIS_CUDA_TRANSFER_H
#define CUVIS_CUDA_TRANSFER_H

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Copies host memory into a buffer. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_mem_upload(CUVIS_CUDA_MEM i_mem, uint64_t i_offset,
                                                  const void* i_pSource, uint64_t i_size);

/** Copies host memory into a buffer, in stream order. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_mem_upload_async(CUVIS_CUDA_MEM i_mem, uint64_t i_offset,
                                                        const void* i_pSource, uint64_t i_size,
                                                        void* i_stream);

/** Copies from a buffer into host memory. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_mem_download(CUVIS_CUDA_MEM i_mem, uint64_t i_offset,
                                                    void* o_pTarget, uint64_t i_size);

/** Copies from a buffer into host memory, in stream order. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_mem_download_async(CUVIS_CUDA_MEM i_mem, uint64_t i_offset,
                                                          void* o_pTarget, uint64_t i_size,
                                                          void* i_stream);

/**
 * Copies between buffers on any two devices. Ranges that overlap are refused. GPUs that can be
 * peers copy directly once cuvis_cuda_peer_enable() has linked them; others copy through the host,
 * as if the memory were pageable. A whole image that is copied into a slot must have wavelengths
 * and keys that cuvis_cuda_publisher_publish_image() accepts.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_mem_copy(CUVIS_CUDA_MEM i_target, uint64_t i_target_offset,
                                                CUVIS_CUDA_MEM i_source, uint64_t i_source_offset,
                                                uint64_t i_size);

/**
 * Copies between buffers, in the order of a stream of the target's GPU, or of the source's if the
 * target is on the host device.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_mem_copy_async(CUVIS_CUDA_MEM i_target,
                                                      uint64_t i_target_offset,
                                                      CUVIS_CUDA_MEM i_source,
                                                      uint64_t i_source_offset, uint64_t i_size,
                                                      void* i_stream);

/**
 * Sets @p i_count elements of @p i_element_size bytes (1, 2 or 4) to @p i_value, starting
 * @p i_offset bytes into the buffer. The start must be aligned to an element, and the value must
 * fit in one.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_mem_fill(CUVIS_CUDA_MEM i_mem, uint64_t i_offset,
                                                uint32_t i_value, int i_element_size,
                                                uint64_t i_count);

/** Sets elements to a value, in stream order. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_mem_fill_async(CUVIS_CUDA_MEM i_mem, uint64_t i_offset,
                                                      uint32_t i_value, int i_element_size,
                                                      uint64_t i_count, void* i_stream);

#ifdef __cplusplus
}
#endif

#endif
