#ifndef CUVIS_CUDA_TEST_BRIDGE_H
#define CUVIS_CUDA_TEST_BRIDGE_H

// clang-format off
#include "cuvis.h"
#include "cuvis_cuda.h"
// clang-format on

#ifdef __cplusplus
extern "C" {
#endif

/* The resolver that a customer of an SDK writes: it uploads the SDK's cube to the device, an int,
 * that `device` points to. */
CUVIS_STATUS upload_from_sdk(CUVIS_MESU mesu, const CUVIS_CHAR* key, CUVIS_CUDA_MEM* image,
                             void* device);

#ifdef __cplusplus
}
#endif

#endif
