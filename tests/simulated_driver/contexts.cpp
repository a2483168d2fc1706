#include "contexts.hpp"

#include "devices.hpp"

namespace simulated {
namespace {

constexpr int kMaxDepth = 64;

bool is_retained[kCards];
// No vector, which would be gone by the time that other destructors make their calls.
thread_local int stack[kMaxDepth];
thread_local int depth = 0;

void push(int device) {
  if (depth == kMaxDepth) misuse("contexts are pushed and never popped");
  stack[depth++] = device;
}

SIMULATE(cuDevicePrimaryCtxRetain, 7000, kStarted, CUcontext* context, CUdevice device) {
  card_of(device);
  required(context) = context_of(device);
  is_retained[device] = true;
}

SIMULATE(cuDevicePrimaryCtxGetState, 7000, kStarted, CUdevice device, unsigned* flags,
         int* active) {
  card_of(device);
  required(flags) = 0;
  required(active) = is_retained[device] ? 1 : 0;
}

SIMULATE(cuCtxPushCurrent, 4000, kStarted, CUcontext context) {
  require(context != nullptr);
  push(device_of(context));
}

SIMULATE(cuCtxPopCurrent, 4000, kContext, CUcontext* context) {
  if (context != nullptr) *context = context_of(current_device());
  --depth;
}

SIMULATE(cuCtxGetCurrent, 4000, kStarted, CUcontext* context) {
  required(context) = depth == 0 ? nullptr : context_of(current_device());
}

SIMULATE(cuCtxSetCurrent, 4000, kStarted, CUcontext context) {
  if (depth > 0) --depth;
  if (context != nullptr) push(device_of(context));
}

SIMULATE(cuCtxGetDevice, 2000, kContext, CUdevice* device) { required(device) = current_device(); }

}  // namespace

int current_device() {
  require(depth > 0, CUDA_ERROR_INVALID_CONTEXT);
  return stack[depth - 1];
}

int device_of(CUcontext context) {
  for (int device = 0; device < kCards; ++device) {
    if (is_retained[device] && context == context_of(device)) return device;
  }
  throw Failure{CUDA_ERROR_INVALID_CONTEXT};
}

CUcontext context_of(int device) { return reinterpret_cast<CUcontext>(&is_retained[device]); }

}  // namespace simulated
