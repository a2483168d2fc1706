#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <string>

#include "base/error.hpp"
#include "cuda/driver_calls.hpp"

#if CUDA_VERSION < 12040
using PFN_cuFuncGetParamInfo_v12040 = CUresult (*)(CUfunction, size_t, size_t*, size_t*);
#endif
#if CUDA_VERSION < 12050
using PFN_cuCtxRecordEvent_v12050 = CUresult (*)(CUcontext, CUevent);
#endif

namespace cuvis_cuda::impl {

// "CUDA_ERROR_OUT_OF_MEMORY (out of memory)"
std::string describe(CUresult result);
[[noreturn]] void fail_driver(const char* call, CUresult result);
// Throws if file descriptors are running out. The driver has no error for that, and its own would
// pass for a missing GPU or backend.
void blame_descriptors_if_short(const std::string& failure);

template <class Pointer>
struct DriverCall;

// Calling it throws on failure; attempt() returns the result.
template <class... Args>
struct DriverCall<CUresult (*)(Args...)> {
  const char* name;
  CUresult (*pointer)(Args...) = nullptr;

  CUresult attempt(Args... arguments) const noexcept {
    return pointer == nullptr ? CUDA_ERROR_NOT_SUPPORTED : pointer(arguments...);
  }
  void operator()(Args... arguments) const {
    if (const CUresult result = attempt(arguments...); result != CUDA_SUCCESS) {
      fail_driver(name, result);
    }
  }
  bool exists() const { return pointer != nullptr; }
};

struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is the name of a member
#define CUVIS_CUDA_MEMBER(call, version) DriverCall<PFN_##call##_v##version> call{#call};
  CUVIS_CUDA_REQUIRED_DRIVER_CALLS(CUVIS_CUDA_MEMBER)
  CUVIS_CUDA_OPTIONAL_DRIVER_CALLS(CUVIS_CUDA_MEMBER)
#undef CUVIS_CUDA_MEMBER
};

// Loads and starts the driver at first need, or throws why that cannot be done. A failure is
// remembered, so that a process without a GPU does not search for the driver at each call.
void start_driver();

// The driver's calls. Whoever has a Gpu, or anything made with one, may use them.
const Driver& driver() noexcept;

// Whether driver() may be used, because some code in this process has loaded the driver. This does
// not start it, which would keep the process from forking.
bool driver_is_present();

}  // namespace cuvis_cuda::impl
