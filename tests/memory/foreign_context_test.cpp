// Frees on the streams of contexts that the caller makes, and destroys later.
#include "support/driver.hpp"
#include "support/sharing.hpp"

using namespace test;

namespace {

constexpr uint64_t kContextSize = 2 * kMiB;

class CreatedContext {
 public:
  CreatedContext() {
    REQUIRE_CU(DRIVER(cuCtxCreate, 3020)(&context_, 0, 0));
    REQUIRE_CU(DRIVER(cuCtxPopCurrent, 4000)(&context_));
  }

  CUcontext get() const { return context_; }
  CUstream new_stream() const {
    const ScopedContext current(context_);
    CUstream stream = nullptr;
    REQUIRE_CU(DRIVER(cuStreamCreate, 2000)(&stream, CU_STREAM_NON_BLOCKING));
    return stream;
  }
  void destroy() const { REQUIRE_CU(DRIVER(cuCtxDestroy, 4000)(context_)); }

 private:
  CUcontext context_ = nullptr;
};

#if CUDA_VERSION >= 12050
class GreenContext {
 public:
  GreenContext() {
    CUdevResource whole{};
    CUdevResource part{};
    unsigned parts = 1;
    CUdevResourceDesc description = nullptr;
    REQUIRE_CU(DRIVER(cuDeviceGetDevResource, 12040)(0, &whole, CU_DEV_RESOURCE_TYPE_SM));
    REQUIRE_CU(DRIVER(cuDevSmResourceSplitByCount, 12040)(&part, &parts, &whole, nullptr, 0, 8));
    REQUIRE_CU(DRIVER(cuDevResourceGenerateDesc, 12040)(&description, &part, 1));
    REQUIRE_CU(
        DRIVER(cuGreenCtxCreate, 12040)(&green_, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  }

  CUcontext get() const {
    CUcontext context = nullptr;
    REQUIRE_CU(DRIVER(cuCtxFromGreenCtx, 12040)(&context, green_));
    return context;
  }
  CUstream new_stream() const {
    CUstream stream = nullptr;
    REQUIRE_CU(DRIVER(cuGreenCtxStreamCreate, 12050)(&stream, green_, CU_STREAM_NON_BLOCKING, 0));
    return stream;
  }
  void destroy() const { REQUIRE_CU(DRIVER(cuGreenCtxDestroy, 12040)(green_)); }

 private:
  CUgreenCtx green_ = nullptr;
};

bool has_green_contexts() {
  int version = 0;
  REQUIRE_OK(cuvis_cuda_driver_get_version(&version));
  return version >= 12050;
}
#else
using GreenContext = CreatedContext;
bool has_green_contexts() { return false; }
#endif

template <class Context>
void check_context_can_be_destroyed() {
  for (const int backend : backends()) {
    CAPTURE(backend);
    Mem cached = allocate(kContextSize, backend);
    Mem held = allocate(kContextSize, backend);
    Mem other_handle;
    REQUIRE_OK(cuvis_cuda_mem_copy_handle(held, other_handle.out()));
    const void* address = view_of(cached).device_ptr;
    const Context context;
    {
      const HeldStream stream(context.new_stream());
      REQUIRE_OK(cuvis_cuda_mem_free_async(cached.out(), stream.get()));
      REQUIRE_OK(cuvis_cuda_mem_free_async(other_handle.out(), stream.get()));
    }
    context.destroy();
    CHECK(view_of(allocate(kContextSize, backend)).device_ptr == address);
    held.reset();
    REQUIRE_OK(cuvis_cuda_mem_trim(0));
    CHECK(counters().live_bytes == 0);
  }
}

// `free` gives the memory up behind the held stream's work.
template <class Context, class Free>
void check_reuse_waits(Free free) {
  Mem mem = allocate(kContextSize);
  Mem spare = allocate(kContextSize);
  const void* spares_address = view_of(spare).device_ptr;
  spare.reset();
  REQUIRE_OK(cuvis_cuda_stream_synchronize_all(0));
  const Context context;
  {
    const HeldStream stream(context.new_stream());
    free(mem, context.get(), static_cast<CUstream>(stream.get()));
    spare = allocate(kContextSize);
    CHECK(view_of(spare).device_ptr == spares_address);
  }
  {
    const ScopedContext current(context.get());
    REQUIRE_CU(DRIVER(cuStreamSynchronize, 2000)(nullptr));
  }
  context.destroy();
  REQUIRE_OK(cuvis_cuda_mem_trim(0));
  CHECK(counters().live_bytes == kContextSize);
}

void free_on_stream(Mem& mem, CUcontext /*context*/, CUstream stream) {
  REQUIRE_OK(cuvis_cuda_mem_free_async(mem.out(), stream));
}

void free_on_default_stream(Mem& mem, CUcontext context, CUstream held) {
  const ScopedContext current(context);
  CUevent event = nullptr;
  REQUIRE_CU(DRIVER(cuEventCreate, 2000)(&event, CU_EVENT_DISABLE_TIMING));
  REQUIRE_CU(DRIVER(cuEventRecord, 2000)(event, held));
  REQUIRE_CU(DRIVER(cuStreamWaitEvent, 3020)(nullptr, event, 0));
  REQUIRE_CU(DRIVER(cuEventDestroy, 4000)(event));
  REQUIRE_OK(cuvis_cuda_mem_free_async(mem.out(), nullptr));
}

}  // namespace

#define NEEDS_GREEN_CONTEXTS() \
  NEEDS_CUDA();                \
  SKIP_UNLESS(has_green_contexts(), "needs the driver and the toolkit of CUDA 12.5")

TEST_CASE("a green context can be destroyed after a free on its stream") {
  NEEDS_GREEN_CONTEXTS();
  check_context_can_be_destroyed<GreenContext>();
}

TEST_CASE("a context from cuCtxCreate can be destroyed after a free on its stream") {
  NEEDS_CUDA();
  check_context_can_be_destroyed<CreatedContext>();
}

TEST_CASE("memory freed on a green context's stream is not reused until that has passed") {
  NEEDS_GREEN_CONTEXTS();
  check_reuse_waits<GreenContext>(free_on_stream);
}

TEST_CASE("memory freed on a created context's stream is not reused until that has passed") {
  NEEDS_CUDA();
  check_reuse_waits<CreatedContext>(free_on_stream);
}

TEST_CASE("a free on the default stream also waits for that of the current context") {
  NEEDS_CUDA();
  check_reuse_waits<CreatedContext>(free_on_default_stream);
}

TEST_CASE("where the driver refuses a stream callback, a free waits for the foreign stream") {
  NEEDS_SIMULATOR();
  Mem mem = allocate(kContextSize);
  const CreatedContext context;
  CUstream stream = context.new_stream();
  simulator::fail("cuStreamAddCallback", CUDA_ERROR_NOT_SUPPORTED);
  const uint64_t waits = simulator::calls("cuStreamSynchronize");
  REQUIRE_OK(cuvis_cuda_mem_free_async(mem.out(), stream));
  CHECK(simulator::calls("cuStreamSynchronize") == waits + 1);
}
