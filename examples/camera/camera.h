/* A small camera SDK. It embeds cuvis_cuda, and offers the eight functions of the cuvis_cuda
 * interface for its own measurements. Any function may be called from any thread. */
#ifndef CAMERA_H
#define CAMERA_H

#include <cuvis_cuda.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Starts the camera, on GPU 0 if there is one. Call it once, before the others. */
CUVIS_STATUS camera_start(void);

/* Takes a frame, whose cube is under "cube". It is status_timeout if no slot of the camera's ring
 * comes free in ten seconds. */
CUVIS_STATUS camera_capture(CUVIS_MESU* measurement);

/* Frees a measurement and sets it to 0. Handles to its cube stay valid, and keep its slot. */
CUVIS_STATUS camera_free(CUVIS_MESU* measurement);

/* Why this thread's last call of the embedded library failed. */
const char* camera_cuda_error(void);

#ifdef __cplusplus
}
#endif

#endif
