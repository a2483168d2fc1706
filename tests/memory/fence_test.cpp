#include <cstdlib>

#include "support/driver.hpp"
#include "support/sharing.hpp"

using namespace test;

namespace {

constexpr uint64_t kFencedSize = 2 * kMiB;

// Starts a read of `source` that is held back, lets `free` give the memory up, and then writes to
// the next buffer of its kind.
template <class Free>
void check_read_survives(Mem source, int backend, Free free) {
  const void* address = view_of(source).device_ptr;
  const Mem target = allocate(kFencedSize);
  HeldStream stream;
  REQUIRE_OK(cuvis_cuda_mem_copy_async(target, 0, source, 0, kFencedSize, stream.get()));
  free(source, stream);
  const Mem next = buffer_of(pattern(kFencedSize, 2), backend);
  CHECK(view_of(next).device_ptr != address);
  stream.release();
  CHECK((contents(target) == pattern(kFencedSize, 1)));
}

template <class Free>
void check_each_backend(Free free) {
  for (const int backend : backends()) {
    CAPTURE(backend);
    check_read_survives(buffer_of(pattern(kFencedSize, 1), backend), backend, free);
  }
}

void hold_default_stream(const HeldStream& behind, int on_device) {
  const ScopedContext context(on_device);
  CUevent event = nullptr;
  REQUIRE_CU(DRIVER(cuEventCreate, 2000)(&event, CU_EVENT_DISABLE_TIMING));
  REQUIRE_CU(DRIVER(cuEventRecord, 2000)(event, static_cast<CUstream>(behind.get())));
  REQUIRE_CU(DRIVER(cuStreamWaitEvent, 3020)(nullptr, event, 0));
  REQUIRE_CU(DRIVER(cuEventDestroy, 4000)(event));
}

}  // namespace

TEST_CASE("memory freed while the GPU still reads it is not reused until that has ended") {
  NEEDS_CUDA();
  check_each_backend([](Mem& mem, const HeldStream&) { mem.reset(); });
}

TEST_CASE("memory freed on a stream is not reused until that stream has passed") {
  NEEDS_CUDA();
  check_each_backend([](Mem& mem, const HeldStream& stream) {
    REQUIRE_OK(cuvis_cuda_mem_free_async(mem.out(), stream.get()));
  });
}

TEST_CASE("the stream of an earlier free still counts when another handle is the last") {
  NEEDS_CUDA();
  check_each_backend([](Mem& mem, const HeldStream& stream) {
    Mem copy;
    REQUIRE_OK(cuvis_cuda_mem_copy_handle(mem, copy.out()));
    REQUIRE_OK(cuvis_cuda_mem_free_async(mem.out(), stream.get()));
    REQUIRE_OK(cuvis_cuda_mem_free_async(copy.out(), nullptr));
  });
}

TEST_CASE("memory that is not cached is unmapped only when the GPU has done with it") {
  NEEDS_CUDA();
  NEEDS_OWN_PROCESS();
  REQUIRE_OK(cuvis_cuda_mem_set_cache_limit(0, 0));
  check_each_backend([](Mem& mem, const HeldStream&) { mem.reset(); });
  CHECK(eventually([] { return counters().live_bytes == 0; }));
}

TEST_CASE("a free that pushes a buffer out of the cache does not wait for the GPU") {
  NEEDS_CUDA();
  NEEDS_OWN_PROCESS();
  REQUIRE_OK(cuvis_cuda_mem_set_cache_limit(0, kFencedSize));
  for (const int backend : backends()) {
    CAPTURE(backend);
    Mem last = allocate(kFencedSize, backend);
    allocate(kFencedSize, backend);
    REQUIRE_OK(cuvis_cuda_stream_synchronize_all(0));
    const ScopedContext context;
    const HeldStream stream;
    const auto query = DRIVER(cuStreamQuery, 2000);
    last.reset();
    CHECK(query(static_cast<CUstream>(stream.get())) == CUDA_ERROR_NOT_READY);
  }
}

TEST_CASE("a free on one stream does not wait for another") {
  NEEDS_CUDA();
  Mem mem = allocate(kFencedSize);
  const void* address = view_of(mem).device_ptr;
  const HeldStream other;
  REQUIRE_OK(cuvis_cuda_mem_free_async(mem.out(), nullptr));
  REQUIRE_OK(cuvis_cuda_stream_synchronize(0, nullptr));
  CHECK(view_of(allocate(kFencedSize)).device_ptr == address);
}

TEST_CASE("a pinned buffer is not reused while an upload from it is pending") {
  NEEDS_CUDA();
  Mem pinned;
  Mem spare;
  REQUIRE_OK(cuvis_cuda_mem_alloc_pinned(0, kFencedSize, pinned.out()));
  REQUIRE_OK(cuvis_cuda_mem_alloc_pinned(0, kFencedSize, spare.out()));
  const void* spares_address = view_of(spare).device_ptr;
  spare.reset();
  const Mem target = allocate(kFencedSize);
  const HeldStream stream;
  REQUIRE_OK(cuvis_cuda_mem_copy_async(target, 0, pinned, 0, kFencedSize, stream.get()));
  pinned.reset();
  REQUIRE_OK(cuvis_cuda_mem_alloc_pinned(0, kFencedSize, pinned.out()));
  CHECK(view_of(pinned).device_ptr == spares_address);
}

TEST_CASE("with a driver before 12.5, a free waits for the context instead") {
  NEEDS_SIMULATOR();
  REQUIRE(setenv("SIMULATED_CUDA_VERSION", "12000", 1) == 0);
  Mem mem = buffer_of("cube");
  const uint64_t waits = simulator::calls("cuCtxSynchronize");
  mem.reset();
  CHECK(simulator::calls("cuCtxSynchronize") == waits + 1);
  CHECK(simulator::calls("cuCtxRecordEvent") == 0);
}

TEST_CASE("a free on the default stream waits for that of every GPU") {
  NEEDS_SIMULATOR();
  Mem source = buffer_of(pattern(kFencedSize, 1));
  const void* address = view_of(source).device_ptr;
  const Mem target = allocate(kFencedSize, CUVIS_CUDA_IPC_BACKEND_AUTO, 1);
  HeldStream stream(1);
  hold_default_stream(stream, 1);
  REQUIRE_OK(cuvis_cuda_mem_copy_async(target, 0, source, 0, kFencedSize, nullptr));
  REQUIRE_OK(cuvis_cuda_mem_free_async(source.out(), nullptr));
  CHECK(view_of(allocate(kFencedSize)).device_ptr != address);
  stream.release();
  CHECK((contents(target) == pattern(kFencedSize, 1)));
}

TEST_CASE("a free also waits for a GPU that only the program has started") {
  NEEDS_SIMULATOR();
  Mem pinned;
  REQUIRE_OK(cuvis_cuda_mem_alloc_pinned(0, kFencedSize, pinned.out()));
  const void* address = view_of(pinned).device_ptr;
  const HeldStream programs_work(1);
  pinned.reset();
  REQUIRE_OK(cuvis_cuda_mem_alloc_pinned(0, kFencedSize, pinned.out()));
  CHECK(view_of(pinned).device_ptr != address);
}

TEST_CASE("a plain read of a pinned buffer comes after a download on the default stream") {
  NEEDS_CUDA();
  Mem pinned;
  REQUIRE_OK(cuvis_cuda_mem_alloc_pinned(0, 4, pinned.out()));
  REQUIRE_OK(cuvis_cuda_mem_upload(pinned, 0, "....", 4));
  const Mem cube = buffer_of("cube");
  HeldStream stream;
  hold_default_stream(stream, 0);
  REQUIRE_OK(cuvis_cuda_mem_copy_async(pinned, 0, cube, 0, 4, nullptr));
  const std::jthread later([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    stream.release();
  });
  CHECK(contents(pinned) == "cube");
}

TEST_CASE("an SDK's image that the getter refuses is not reused while the GPU fills it") {
  NEEDS_CUDA();
  NEEDS_OWN_PROCESS();
  const cuvis_cuda_image_description_t by_band{
      sizeof by_band, 2, 2, 2, CUVIS_CUDA_FORMAT_UINT8, CUVIS_CUDA_LAYOUT_BSQ};
  CUVIS_CUDA_MEM image = 0;
  REQUIRE_OK(cuvis_cuda_image_create(0, &by_band, nullptr, CUVIS_CUDA_IPC_BACKEND_AUTO, &image));
  const void* address = view_of(image).device_ptr;
  const cuvis_cuda_resolver_t give = [](CUVIS_MESU, const char*, CUVIS_CUDA_MEM* result,
                                        void* given) {
    *result = *static_cast<CUVIS_CUDA_MEM*>(given);
    CHECK_FAILS(cuvis_cuda_measurement_set_resolver(nullptr, nullptr), ARGUMENT, "on this thread");
    return status_ok;
  };
  REQUIRE_OK(cuvis_cuda_measurement_set_resolver(give, &image));
  const HeldStream filling;
  CUVIS_CUDA_IMBUFFER cube{};
  CHECK_FAILS(cuvis_measurement_get_data_image_cuda(1, "cube", &cube), UNSUPPORTED, "bsq");
  CHECK(view_of(allocate(8)).device_ptr != address);
}
