#include "contexts.hpp"
#include "devices.hpp"
#include "streams.hpp"

#if CUDA_VERSION >= 12050

// A green context's handle is that of its context. Its share of the multiprocessors has no effect.
namespace simulated {
namespace {

CUcontext as_context(CUgreenCtx green) { return reinterpret_cast<CUcontext>(green); }

SIMULATE(cuDeviceGetDevResource, 12040, kStarted, CUdevice device, CUdevResource* resource,
         CUdevResourceType type) {
  card_of(device);
  require(type == CU_DEV_RESOURCE_TYPE_SM);
  required(resource) = {.type = type};
}

SIMULATE(cuDevSmResourceSplitByCount, 12040, kStarted, CUdevResource* groups, unsigned* count,
         const CUdevResource* whole, CUdevResource* /*remaining*/, unsigned /*flags*/,
         unsigned /*fewest*/) {
  require(required(count) > 0);
  required(groups) = required(whole);
  *count = 1;
}

SIMULATE(cuDevResourceGenerateDesc, 12040, kStarted, CUdevResourceDesc* description,
         CUdevResource* resources, unsigned count) {
  require(resources != nullptr && count > 0);
  required(description) = reinterpret_cast<CUdevResourceDesc>(resources);
}

SIMULATE(cuGreenCtxCreate, 12040, kStarted, CUgreenCtx* green, CUdevResourceDesc description,
         CUdevice device, unsigned flags) {
  require(description != nullptr && flags == CU_GREEN_CTX_DEFAULT_STREAM);
  required(green) = reinterpret_cast<CUgreenCtx>(create_context(device));
}

SIMULATE(cuGreenCtxDestroy, 12040, kStarted, CUgreenCtx green) {
  destroy_context(as_context(green));
}

SIMULATE(cuCtxFromGreenCtx, 12040, kStarted, CUcontext* context, CUgreenCtx green) {
  require_alive(as_context(green));
  required(context) = as_context(green);
}

SIMULATE(cuGreenCtxStreamCreate, 12050, kStarted, CUstream* stream, CUgreenCtx green,
         unsigned flags, int /*priority*/) {
  require(stream != nullptr && flags == CU_STREAM_NON_BLOCKING);
  *stream = create_stream(as_context(green), flags);
}

}  // namespace
}  // namespace simulated

#endif
