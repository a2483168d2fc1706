#include "support/driver.hpp"
#include "support/sharing.hpp"

using namespace test;

namespace {

constexpr uint64_t kSize = 4 * kMiB;

}  // namespace

TEST_CASE("a buffer is born in the backend that was asked for, and AUTO prefers VMM") {
  for (const int backend : backends()) {
    const Mem mem = allocate(5, backend);
    CHECK(info_of(mem).backend == backend);
    CHECK(info_of(mem).origin == CUVIS_CUDA_MEM_ALLOCATED);
    CHECK(view_of(mem).size == 5);
  }
  CHECK(info_of(allocate(5)).backend == backends().back());
}

TEST_CASE("a freed buffer is counted as cached, used again, and given back by a trim") {
  for (const int backend : backends()) {
    CAPTURE(backend);
    Mem mem = allocate(kSize, backend);
    const void* address = view_of(mem).device_ptr;
    CHECK(counters().live_bytes == kSize);
    mem.reset();
    CHECK(counters().live_bytes == 0);
    CHECK(counters().cached_bytes == kSize);
    mem = allocate(kSize - 1, backend);
    CHECK(view_of(mem).device_ptr == address);
    CHECK(counters().cached_bytes == 0);
    mem.reset();
    REQUIRE_OK(cuvis_cuda_mem_trim(device()));
    CHECK(counters().cached_bytes == 0);
    if (on_simulator()) CHECK(simulator::live_allocations() == 0);
  }
}

TEST_CASE("the cache keeps within its limit") {
  NEEDS_OWN_PROCESS();
  REQUIRE_OK(cuvis_cuda_mem_set_cache_limit(device(), 2 * kSize + 1));
  CHECK(counters().cache_limit == 2 * kSize + 1);
  {
    const std::array held{allocate(kSize), allocate(kSize), allocate(kSize)};
  }
  CHECK(counters().cached_bytes == 2 * kSize);
  allocate(3 * kSize);
  CHECK(counters().cached_bytes == 2 * kSize);
  REQUIRE_OK(cuvis_cuda_mem_set_cache_limit(device(), 0));
  CHECK(counters().cached_bytes == 0);
}

TEST_CASE("a size of 0, or more than there is, is refused, and the device still works") {
  Mem mem;
  for (const int backend : backends()) {
    CHECK_FAILS(cuvis_cuda_mem_alloc(device(), 0, backend, mem.out()), ARGUMENT, "size is 0");
    CHECK_FAILS(cuvis_cuda_mem_alloc(device(), UINT64_MAX, backend, mem.out()), OUT_OF_MEMORY,
                "18,446,744,073,709,551,615 bytes");
  }
  CHECK(contents(buffer_of("cube")) == "cube");
}

TEST_CASE("when memory runs out the cache is given back first") {
  NEEDS_SIMULATOR();
  constexpr uint64_t kGiB = 1024 * kMiB;
  allocate(kGiB);
  REQUIRE(counters().cached_bytes == kGiB);
  const Mem most = allocate(15 * kGiB + kSize);
  CHECK(counters().cached_bytes == 0);
  Mem mem;
  for (const int backend : backends()) {
    CHECK_FAILS(cuvis_cuda_mem_alloc(0, kGiB, backend, mem.out()), OUT_OF_MEMORY, "device 0",
                "1,073,741,824");
  }
  CHECK(contents(buffer_of("cube")) == "cube");
}

TEST_CASE("a buffer above 4 GiB goes to VMM and is shared, and POOL refuses it") {
  NEEDS_CUDA();
  constexpr uint64_t kHuge = 4096 * kMiB + 8;
  Mem mem;
  CHECK_FAILS(cuvis_cuda_mem_alloc(0, kHuge, CUVIS_CUDA_IPC_BACKEND_POOL, mem.out()), LIMIT,
              "4 GiB", "VMM");
  mem = allocate(kHuge, kAuto);
  CHECK(info_of(mem).backend == CUVIS_CUDA_IPC_BACKEND_VMM);
  Ipc ipc;
  CHECK_FAILS(cuvis_cuda_ipc_handle_create(mem, CUVIS_CUDA_IPC_BACKEND_POOL, ipc.out()), LIMIT,
              "4 GiB");

  Mem tail;
  REQUIRE_OK(cuvis_cuda_mem_upload(mem, kHuge - 6, pattern(6, 1).data(), 6));
  REQUIRE_OK(cuvis_cuda_mem_slice(mem, kHuge - 6, 6, tail.out()));
  Remote importer;
  REQUIRE(importer.open(Exported(tail).descriptor) == "ok");
  CHECK(importer.holds(1));
}

TEST_CASE("a slice sees its own bytes, and keeps the whole buffer alive") {
  Mem whole = buffer_of("0123456789");
  Mem middle;
  Mem inner;
  REQUIRE_OK(cuvis_cuda_mem_slice(whole, 2, 6, middle.out()));
  REQUIRE_OK(cuvis_cuda_mem_slice(middle, 1, 3, inner.out()));
  REQUIRE_OK(cuvis_cuda_mem_upload(inner, 1, "x", 1));
  CHECK(contents(whole) == "0123x56789");
  whole.reset();
  const Mem next = buffer_of("abcdefghij");
  CHECK(contents(middle) == "23x567");
  CHECK_FAILS(cuvis_cuda_mem_upload(inner, 1, "xyz", 3), ARGUMENT, "buffer of 3 bytes");
  CHECK_FAILS(cuvis_cuda_mem_slice(middle, 4, 3, whole.out()), ARGUMENT, "pass the end");
  CHECK_FAILS(cuvis_cuda_mem_slice(middle, 4, 0, whole.out()), ARGUMENT, "size is 0");
}

TEST_CASE("a pinned buffer is host memory that a driver can fill and another process can open") {
  Mem pinned;
  REQUIRE_OK(cuvis_cuda_mem_alloc_pinned(device(), kSize, pinned.out()));
  const auto view = view_of(pinned);
  CHECK(view.device_ordinal == CUVIS_CUDA_DEVICE_HOST);
  CHECK((info_of(pinned).pinned == 1) != on_host());
  pattern(kSize, 1).copy(static_cast<char*>(const_cast<void*>(view.device_ptr)), kSize);
  const Mem mem = allocate(kSize);
  REQUIRE_OK(cuvis_cuda_mem_copy(mem, 0, pinned, 0, kSize));
  CHECK((contents(mem) == pattern(kSize, 1)));
  Remote importer;
  REQUIRE(importer.open(Exported(pinned).descriptor) == "ok");
  CHECK(importer.holds(1));
}
