/**
 * @file
 * Letting kernels on one GPU reach the memory of another.
 */
#pragma once

#include "error.hpp"

namespace cuvis_cuda {

/** What can be asked about the link from one GPU to another. */
enum class PeerAttribute {
  /** Relative; lower is faster. */
  kPerformanceRank = CUVIS_CUDA_PEER_PERFORMANCE_RANK,
  /** 1 if memory can be reached. */
  kAccessSupported = CUVIS_CUDA_PEER_ACCESS_SUPPORTED,
  /** 1 if atomics cross the link. */
  kNativeAtomicSupported = CUVIS_CUDA_PEER_NATIVE_ATOMIC_SUPPORTED,
  /** 1 if CUDA arrays can be reached. */
  kCudaArrayAccessSupported = CUVIS_CUDA_PEER_CUDA_ARRAY_ACCESS_SUPPORTED
};

/** Whether @p device can reach the memory of @p peer; false for itself or the host device. */
inline bool can_access_peer(int device, int peer) {
  return detail::output_of<cuvis_cuda_peer_can_access>(device, peer) != 0;
}

/** Lets @p device reach this library's buffers on @p peer, present and future. */
inline void enable_peer(int device, int peer) { check(cuvis_cuda_peer_enable(device, peer)); }

/** Undoes enable_peer(), after waiting for the work on @p device. */
inline void disable_peer(int device, int peer) { check(cuvis_cuda_peer_disable(device, peer)); }

/** Reads an attribute of the link between two different GPUs. */
inline int peer_attribute(int device, int peer, PeerAttribute attribute) {
  return detail::output_of<cuvis_cuda_peer_get_attribute>(device, peer,
                                                          static_cast<int>(attribute));
}

}  // namespace cuvis_cuda
