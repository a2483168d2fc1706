#include "cuda/driver.hpp"

#include <atomic>
#include <mutex>

#include "os/file_descriptor.hpp"
#include "os/process.hpp"
#include "os/shared_library.hpp"

namespace cuvis_cuda::impl {
namespace {

constexpr const char* kLibrary = "libcuda.so.1";

constinit Driver calls;
constinit std::atomic<bool> is_resolved = false;
constinit std::atomic<bool> started_here_or_before_fork = false;

struct Start {
  std::mutex mutex;
  std::atomic<bool> done = false;
};

template <class Pointer>
void resolve(PFN_cuGetProcAddress_v12000 lookup, DriverCall<Pointer>& call, int version,
             bool required) {
  void* address = nullptr;
  // A missing call is answered with success and a null pointer.
  lookup(call.name, &address, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr);
  if (address == nullptr && required)
    fail(CUVIS_CUDA_ERROR_NOT_AVAILABLE, "it lacks {}", call.name);
  call.pointer = reinterpret_cast<Pointer>(address);
}

void resolve_calls() try {
  if (is_resolved) return;
  const auto lookup =
      reinterpret_cast<PFN_cuGetProcAddress_v12000>(load_symbol(kLibrary, "cuGetProcAddress_v2"));
#define CUVIS_CUDA_REQUIRE(call, version) resolve(lookup, calls.call, version, true);
#define CUVIS_CUDA_TRY(call, version) resolve(lookup, calls.call, version, false);
  CUVIS_CUDA_REQUIRED_DRIVER_CALLS(CUVIS_CUDA_REQUIRE)
  CUVIS_CUDA_OPTIONAL_DRIVER_CALLS(CUVIS_CUDA_TRY)
  is_resolved = true;
} catch (const Error& error) {
  blame_descriptors_if_short(text("the CUDA driver does not load ({})", error.what()));
  fail(CUVIS_CUDA_ERROR_NOT_AVAILABLE,
       "there is no usable CUDA driver ({}); install NVIDIA's driver for CUDA 12.0 or later, or "
       "use the host device",
       error.what());
}

ErrorKind kind_of(CUresult result) {
  switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
      return CUVIS_CUDA_ERROR_OUT_OF_MEMORY;
    case CUDA_ERROR_NOT_SUPPORTED:
    case CUDA_ERROR_PEER_ACCESS_UNSUPPORTED:
      return CUVIS_CUDA_ERROR_NOT_AVAILABLE;
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
      return CUVIS_CUDA_ERROR_LIMIT;
    default:
      return CUVIS_CUDA_ERROR_DRIVER;
  }
}

}  // namespace

std::string describe(CUresult result) {
  const char* name = nullptr;
  const char* meaning = nullptr;
  calls.cuGetErrorName.attempt(result, &name);
  calls.cuGetErrorString.attempt(result, &meaning);
  if (name == nullptr || meaning == nullptr) return text("CUDA error {}", static_cast<int>(result));
  return text("{} ({})", name, meaning);
}

void blame_descriptors_if_short(const std::string& failure) {
  if (!are_descriptors_running_out()) return;
  fail(CUVIS_CUDA_ERROR_SYSTEM,
       "{}, and this process is running out of file descriptors; raise the limit with ulimit -n",
       failure);
}

void fail_driver(const char* call, CUresult result) {
  const std::string failure = text("the driver's {} failed with {}", call, describe(result));
  blame_descriptors_if_short(failure);
  throw Error(kind_of(result), failure);
}

void start_driver() {
  auto& start = per_process<Start>();
  if (start.done) return;
  const std::lock_guard lock(start.mutex);
  if (start.done) return;
  resolve_calls();
  const CUresult result =
      started_here_or_before_fork ? CUDA_ERROR_NOT_INITIALIZED : calls.cuInit.attempt(0);
  if (result == CUDA_ERROR_NOT_INITIALIZED) {
    fail(CUVIS_CUDA_ERROR_NOT_AVAILABLE,
         "CUDA cannot be initialised, as in any process that was forked after CUDA had started; "
         "spawn the process instead, or fork before the first CUDA call");
  }
  if (result != CUDA_SUCCESS) {
    const std::string failure = "the CUDA driver does not start: " + describe(result);
    blame_descriptors_if_short(failure);
    fail(CUVIS_CUDA_ERROR_NOT_AVAILABLE, "{}{}", failure,
         result == CUDA_ERROR_NO_DEVICE ? "; check CUDA_VISIBLE_DEVICES" : "");
  }
  started_here_or_before_fork = true;
  start.done = true;
}

const Driver& driver() noexcept { return calls; }

bool driver_is_present() {
  if (is_resolved) return true;
  if (!is_loaded(kLibrary)) return false;
  const std::lock_guard lock(per_process<Start>().mutex);
  try {
    resolve_calls();
  } catch (const Error&) {
    return false;
  }
  return true;
}

}  // namespace cuvis_cuda::impl
