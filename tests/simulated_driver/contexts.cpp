#include "contexts.hpp"

#include "devices.hpp"

namespace simulated {
namespace {

constexpr int kMaxDepth = 64;

bool is_retained[kCards];
// No vector, which would be gone by the time that other destructors make their calls.
thread_local CUcontext stack[kMaxDepth];
thread_local int depth = 0;

// The devices of the contexts that the program has created.
auto& created = *new Handles<CUcontext, int>;

void push(CUcontext context) {
  device_of(context);
  if (depth == kMaxDepth) misuse("contexts are pushed and never popped");
  stack[depth++] = context;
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
  push(context);
}

SIMULATE(cuCtxPopCurrent, 4000, kContext, CUcontext* context) {
  if (context != nullptr) *context = current_context();
  --depth;
}

SIMULATE(cuCtxGetCurrent, 4000, kStarted, CUcontext* context) {
  required(context) = depth == 0 ? nullptr : current_context();
}

SIMULATE(cuCtxSetCurrent, 4000, kStarted, CUcontext context) {
  if (depth > 0) --depth;
  if (context != nullptr) push(context);
}

SIMULATE(cuCtxCreate, 3020, kStarted, CUcontext* context, unsigned /*flags*/, CUdevice device) {
  push(required(context) = create_context(device));
}

SIMULATE(cuCtxDestroy, 4000, kStarted, CUcontext context) {
  destroy_context(context);
  if (depth > 0 && current_context() == context) --depth;
}

SIMULATE(cuCtxGetDevice, 2000, kContext, CUdevice* device) { required(device) = current_device(); }

}  // namespace

CUcontext current_context() {
  require(depth > 0, CUDA_ERROR_INVALID_CONTEXT);
  return stack[depth - 1];
}

int current_device() { return device_of(current_context()); }

int device_of(CUcontext context) {
  for (int device = 0; device < kCards; ++device) {
    if (context != context_of(device)) continue;
    require(is_retained[device], CUDA_ERROR_INVALID_CONTEXT);
    return device;
  }
  require(context != nullptr, CUDA_ERROR_INVALID_CONTEXT);
  return *created.get(context);
}

void require_alive(CUcontext context) { device_of(context); }

CUcontext create_context(int device) {
  card_of(device);
  return created.add(std::make_shared<int>(device));
}

void destroy_context(CUcontext context) { created.remove(context); }

CUcontext context_of(int device) { return reinterpret_cast<CUcontext>(&is_retained[device]); }

}  // namespace simulated
