#pragma once

#include "cuda/owned.hpp"

namespace cuvis_cuda::impl {

using Stream = Owned<CUstream, &Driver::cuStreamDestroy>;
using Event = Owned<CUevent, &Driver::cuEventDestroy>;

// The stream does not wait for the default stream.
Stream create_stream(CUcontext context);
Event create_event(CUcontext context);

void synchronize(Gpu& gpu, CUstream stream);
// Whether its work goes into a graph. Needs a current context.
bool is_capturing(CUstream stream);
void synchronize_all(Gpu& gpu);
// Orders the stream's later work after all that is now in the GPU's context.
void follow_all(Gpu& gpu, CUstream stream);

// The stream's context. A default stream stands for that of every active primary context, and of
// the calling thread's current context. The result is valid only during the caller's call.
Contexts contexts_of(CUstream stream);

// Streams that a caller owns. They are kept by address, so that a stale one is an error.
CUstream create_callers_stream(Gpu& gpu);
void free_callers_stream(CUstream stream);

}  // namespace cuvis_cuda::impl
