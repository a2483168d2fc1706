/**
 * @file
 * References that are taken from a running camera: the mean of a channel's next frames.
 */
#ifndef CUVIS_CUDA_MEAN_H
#define CUVIS_CUDA_MEAN_H

#include "channel.h"
#include "measurement.h"
#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Receives @p i_count frames, and gives their mean as a new image on their device. Of a line
 * channel's windows it gives the mean of all their lines, which is one line. Frames that were
 * queued before the call count too, so a new subscriber is best.
 *
 * The mean is float32, or float64 for frames of uint32, int32 or float64. It leaves out no-data and
 * NaN, and has the first frame's layout, wavelengths and keys. A frame with another size, other
 * wavelengths or another exposure than the first is refused.
 *
 * It waits up to @p i_timeout_ms for each frame, and fails as cuvis_cuda_subscriber_receive() does.
 * @p i_progress may be NULL. It hears of the count of frames after each one, and every 50 ms
 * meanwhile.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_subscriber_receive_mean(
    CUVIS_CUDA_SUBSCRIBER i_subscriber, uint64_t i_count, int i_timeout_ms,
    cuvis_cuda_progress_callback_t i_progress, void* i_pUser, CUVIS_CUDA_MEM* o_pMean);

#ifdef __cplusplus
}
#endif

#endif
