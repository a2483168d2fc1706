#include "api/handles.hpp"
#include "channel/subscriber/frame_mean.hpp"
#include "io/progress.hpp"

using namespace cuvis_cuda::impl;

CUVIS_STATUS cuvis_cuda_subscriber_receive_mean(CUVIS_CUDA_SUBSCRIBER i_subscriber,
                                                uint64_t i_count, int i_timeout_ms,
                                                cuvis_cuda_progress_callback_t i_progress,
                                                void* i_pUser, CUVIS_CUDA_MEM* o_pMean) {
  return guarded(__func__, [&] {
    auto& mean = required(o_pMean, "o_pMean");
    mean = handles().add(
        receive_mean(*handles().get<Subscriber>(i_subscriber), i_count, i_timeout_ms,
                     cancellable(i_progress, i_pUser, "the mean was cancelled at", " frames")));
  });
}
