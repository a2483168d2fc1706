/**
 * @file
 * Letting kernels on one GPU reach the memory of another.
 */
#ifndef CUVIS_CUDA_PEER_H
#define CUVIS_CUDA_PEER_H

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/** What can be asked about the link from one GPU to another. */
enum cuvis_cuda_peer_attribute_t {
  CUVIS_CUDA_PEER_PERFORMANCE_RANK = 1,            /**< Relative; lower is faster. */
  CUVIS_CUDA_PEER_ACCESS_SUPPORTED = 2,            /**< 1 if memory can be reached. */
  CUVIS_CUDA_PEER_NATIVE_ATOMIC_SUPPORTED = 3,     /**< 1 if atomics cross the link. */
  CUVIS_CUDA_PEER_CUDA_ARRAY_ACCESS_SUPPORTED = 4, /**< 1 if CUDA arrays can be reached. */
  CUVIS_CUDA_PEER_ACCESS_ACCESS_SUPPORTED = 4      /**< CUDA's deprecated name for the same. */
};

/** Answers 1 if @p i_device can reach the memory of @p i_peer; 0 for itself or the host device. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_peer_can_access(int i_device, int i_peer, int* o_pCanAccess);

/**
 * Lets @p i_device reach this library's buffers on @p i_peer, present and future, of every backend.
 * The other direction is a call of its own. Enabling twice is the same as once. GPUs that cannot be
 * peers give #status_not_available.
 *
 * Wrapped POOL and VMM memory keeps the access that its owner set. A LEGACY import is reached only
 * from the device that it was opened onto.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_peer_enable(int i_device, int i_peer);

/**
 * Undoes cuvis_cuda_peer_enable(), after waiting for the work on @p i_device. Access that other
 * code in the process had enabled stays, and so do imports opened onto @p i_device.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_peer_disable(int i_device, int i_peer);

/** Reads a #cuvis_cuda_peer_attribute_t of the link between two different GPUs. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_peer_get_attribute(int i_device, int i_peer, int i_attribute,
                                                          int* o_pValue);

#ifdef __cplusplus
}
#endif

#endif
