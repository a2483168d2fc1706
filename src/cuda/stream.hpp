#pragma once

#include "cuda/owned.hpp"

namespace cuvis_cuda::impl {

using Stream = Owned<CUstream, &Driver::cuStreamDestroy>;
using Event = Owned<CUevent, &Driver::cuEventDestroy>;

// The stream does not wait for the default stream.
Stream create_stream(CUcontext context);
Event create_event(CUcontext context);

void synchronize(Gpu& gpu, CUstream stream);

// The default streams have no context of their own, and are taken to be this GPU's.
CUcontext context_of(CUstream stream, Gpu& of_default_streams);

// Streams that a caller owns. They are kept by address, so that a stale one is an error.
CUstream create_callers_stream(Gpu& gpu);
void free_callers_stream(CUstream stream);

}  // namespace cuvis_cuda::impl
