#include <sys/mman.h>

#include <atomic>
#include <thread>

#include "bare_calls.hpp"
#include "support/checks.hpp"

using namespace facts;

namespace {

CUstream stream_of(const test::HeldStream& held) { return static_cast<CUstream>(held.get()); }
CUresult query(CUevent event) { return DRIVER(cuEventQuery, 2000)(event); }

// Whether a capture in global mode is still valid after the action.
template <class Action>
bool capture_survives(Action action) {
  CUstream stream = create_stream();
  REQUIRE_CU(DRIVER(cuStreamBeginCapture, 10010)(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  std::thread([&] {
    const test::ScopedContext context;
    action();
  }).join();
  CUgraph graph = nullptr;
  const CUresult result = DRIVER(cuStreamEndCapture, 10000)(stream, &graph);
  if (result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED) return false;
  REQUIRE_CU(result);
  REQUIRE_CU(DRIVER(cuGraphDestroy, 10000)(graph));
  return true;
}

void relax() {
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  DRIVER(cuThreadExchangeStreamCaptureMode, 10010)(&mode);
}

}  // namespace

TEST_CASE("driver: a copy from pinned memory reads it when its turn comes") {
  const test::ScopedContext context;
  const CUdeviceptr target = allocate();
  auto* source = static_cast<uint32_t*>(allocate_pinned());
  *source = 1;
  test::HeldStream held;
  REQUIRE_CU(DRIVER(cuMemcpyHtoDAsync, 3020)(target, source, kSize, stream_of(held)));
  CHECK_EQ(DRIVER(cuStreamQuery, 2000)(stream_of(held)), CUDA_ERROR_NOT_READY);
  *source = 2;
  held.release();
  CHECK_EQ(read_word(target), 2);
}

TEST_CASE("driver: a stream writes a value to a registered shared page when its turn comes") {
  const test::ScopedContext context;
  void* page = mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  REQUIRE_CU(DRIVER(cuMemHostRegister, 6050)(page, kSize, CU_MEMHOSTREGISTER_DEVICEMAP));
  CUdeviceptr on_gpu = 0;
  REQUIRE_CU(DRIVER(cuMemHostGetDevicePointer, 3020)(&on_gpu, page, 0));
  const auto write = DRIVER(cuStreamWriteValue32, 11070);
  const std::atomic_ref word(*static_cast<uint32_t*>(page));
  test::HeldStream held;
  REQUIRE_CU(write(stream_of(held), on_gpu, 7, 0));
  CHECK_EQ(word.load(), 0);
  held.release();
  CHECK_EQ(word.load(), 7);
}

TEST_CASE("driver: a small copy from pageable memory reads it at the call") {
  const test::ScopedContext context;
  const CUdeviceptr target = allocate();
  uint32_t source = 1;
  test::HeldStream held;
  REQUIRE_CU(DRIVER(cuMemcpyHtoDAsync, 3020)(target, &source, sizeof source, stream_of(held)));
  source = 2;
  held.release();
  CHECK_EQ(read_word(target), 1);
}

TEST_CASE("driver: the legacy stream waits for blocking streams only") {
  const test::ScopedContext context;
  CUevent gate = create_event();
  CUevent legacy = create_event();
  CUstream blocking = create_stream(CU_STREAM_DEFAULT);
  test::HeldStream held;
  REQUIRE_CU(DRIVER(cuEventRecord, 2000)(gate, stream_of(held)));
  REQUIRE_CU(DRIVER(cuStreamSynchronize, 2000)(nullptr));
  CHECK_EQ(query(gate), CUDA_ERROR_NOT_READY);

  REQUIRE_CU(DRIVER(cuStreamWaitEvent, 3020)(blocking, gate, 0));
  REQUIRE_CU(DRIVER(cuEventRecord, 2000)(legacy, nullptr));
  CHECK_EQ(query(legacy), CUDA_ERROR_NOT_READY);
  held.release();
  REQUIRE_CU(DRIVER(cuEventSynchronize, 2000)(legacy));
}

TEST_CASE("driver: a context's event covers the work of every stream") {
  const test::ScopedContext context;
  CUevent fence = create_event();
  REQUIRE_CU(DRIVER(cuCtxRecordEvent, 12050)(current_context(), fence));
  CHECK_EQ(query(fence), CUDA_SUCCESS);
  test::HeldStream held;
  REQUIRE_CU(DRIVER(cuCtxRecordEvent, 12050)(current_context(), fence));
  CHECK_EQ(query(fence), CUDA_ERROR_NOT_READY);
  held.release();
  REQUIRE_CU(DRIVER(cuEventSynchronize, 2000)(fence));
}

TEST_CASE("driver: an unsafe call spoils a capture unless its thread is relaxed") {
  NEEDS_OWN_PROCESS();
  const test::ScopedContext context;
  CUevent event = create_event();
  REQUIRE_CU(DRIVER(cuEventRecord, 2000)(event, nullptr));
  CUdeviceptr start = 0;
  CHECK_FALSE(capture_survives([&] { DRIVER(cuMemAlloc, 3020)(&start, kSize); }));
  CHECK_FALSE(capture_survives([&] { query(event); }));
  CHECK(capture_survives([&] {
    relax();
    DRIVER(cuMemAlloc, 3020)(&start, kSize);
    query(event);
  }));
}

TEST_CASE("driver: fencing the context spoils a capture even from a relaxed thread") {
  NEEDS_OWN_PROCESS();
  const test::ScopedContext context;
  CUevent fence = create_event();
  CHECK_FALSE(capture_survives([&] {
    relax();
    DRIVER(cuCtxSynchronize, 2000)();
  }));
  CHECK_FALSE(capture_survives([&] {
    relax();
    DRIVER(cuCtxRecordEvent, 12050)(current_context(), fence);
  }));
}
