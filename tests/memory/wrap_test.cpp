#include <atomic>
#include <mutex>

#include "support/foreign_memory.hpp"
#include "support/sharing.hpp"
#include "support/shortage.hpp"

using namespace test;

namespace {

constexpr uint64_t kForeignSize = 2 * kMiB;

struct Releases {
  std::atomic<int> count = 0;
  std::atomic<void*> pointer = nullptr;
};

// It calls the library, which would hang if a lock were held.
void count_release(void* pointer, void* user) {
  Mem mem;
  if (cuvis_cuda_mem_alloc(device(), 8, CUVIS_CUDA_IPC_BACKEND_AUTO, mem.out()) != status_ok)
    return;
  mem.reset();
  cuvis_cuda_mem_trim(device());
  counters();
  static_cast<Releases*>(user)->pointer = pointer;
  ++static_cast<Releases*>(user)->count;
}

Mem wrap(void* pointer, uint64_t size, Releases& releases) {
  Mem mem;
  REQUIRE_OK(cuvis_cuda_mem_wrap(device(), pointer, size, count_release, &releases, mem.out()));
  REQUIRE_OK(cuvis_cuda_mem_upload(mem, 0, pattern(size, 1).data(), size));
  return mem;
}

}  // namespace

TEST_CASE("wrapped memory is shared without a copy, and released once after the last lease") {
  NEEDS_CUDA();
  Remote importer;
  for (const int backend : backends()) {
    CAPTURE(backend);
    const ForeignMemory memory(backend, kForeignSize);
    Releases releases;
    Mem mem = wrap(memory.at(1000), 5000, releases);
    CHECK(info_of(mem).origin == CUVIS_CUDA_MEM_WRAPPED);
    CHECK(info_of(mem).backend == backend);
    CHECK(view_of(mem).device_ptr == static_cast<void*>(memory.at(1000)));
    Exported exported(mem);
    CHECK_FALSE(exported.is_snapshot());
    CHECK(exported.descriptor.offset == 1000);
    REQUIRE(importer.open(exported.descriptor) == "ok");
    CHECK(importer.holds(1));
    REQUIRE(importer.ask("write", 2) == "ok");
    CHECK((contents(mem) == pattern(5000, 2)));

    mem.reset();
    exported.ipc.reset();
    REQUIRE_OK(cuvis_cuda_mem_trim(0));
    CHECK(releases.count == 0);
    REQUIRE(importer.ask("free") == "ok");
    REQUIRE_OK(cuvis_cuda_mem_trim(0));
    CHECK(releases.count == 1);
    CHECK(releases.pointer == static_cast<void*>(memory.at(1000)));
  }
}

TEST_CASE("small wrapped allocations that share a block each open at their own bytes") {
  NEEDS_CUDA();
  Remote importer;
  Releases releases;
  for (const int backend : {CUVIS_CUDA_IPC_BACKEND_LEGACY, CUVIS_CUDA_IPC_BACKEND_POOL}) {
    const std::array memories{ForeignMemory(backend, 1000), ForeignMemory(backend, 1000)};
    for (uint64_t index = 0; index < memories.size(); ++index) {
      const Mem mem = wrap(memories[index].at(100), 800, releases);
      REQUIRE_OK(cuvis_cuda_mem_upload(mem, 0, pattern(800, index).data(), 800));
      REQUIRE(importer.open(Exported(mem).descriptor) == "ok");
      CHECK(importer.holds(index));
    }
  }
  REQUIRE(importer.ask("free") == "ok");
  REQUIRE_OK(cuvis_cuda_mem_trim(0));
  CHECK(releases.count == 4);
}

TEST_CASE("an export with no file descriptor left does not ruin the program's pool") {
  NEEDS_CUDA();
  NEEDS_NO_UBSAN();
  NEEDS_OWN_PROCESS();
  const Exported starts_the_server(buffer_of("other memory"));
  Releases releases;
  Mem mem = wrap(ForeignMemory(CUVIS_CUDA_IPC_BACKEND_POOL, 1000).at(0), 1000, releases);
  {
    const NoFileDescriptors shortage;
    Ipc ipc;
    CHECK_FAILS(cuvis_cuda_ipc_handle_create(mem, CUVIS_CUDA_IPC_BACKEND_POOL, ipc.out()), SYSTEM,
                "pool", "ulimit -n");
  }
  CHECK_FALSE(Exported(mem).is_snapshot());
  mem.reset();
  CHECK(eventually([&] { return releases.count == 1; }));
}

TEST_CASE("wrapped memory that the driver cannot share is exported as a snapshot") {
  std::string host(kForeignSize, '\0');
  std::vector<void*> pointers{host.data()};
  if (!on_host()) {
    pointers = {ForeignMemory(CUVIS_CUDA_IPC_BACKEND_POOL, kForeignSize, false).at(0),
                ForeignMemory(CUVIS_CUDA_IPC_BACKEND_VMM, kForeignSize, false).at(0)};
  }
  Remote importer;
  for (void* pointer : pointers) {
    Releases releases;
    Mem mem = wrap(pointer, kForeignSize, releases);
    CHECK(info_of(mem).backend == CUVIS_CUDA_IPC_BACKEND_AUTO);
    Exported exported(mem);
    CHECK(exported.is_snapshot());
    REQUIRE(importer.open(exported.descriptor) == "ok");
    mem.reset();
    exported.ipc.reset();
    CHECK(eventually([&] { return releases.count == 1; }));
    CHECK(importer.holds(1));
  }
}

TEST_CASE("wrapped memory is released only when the GPU has done with it") {
  NEEDS_CUDA();
  Releases releases;
  Mem mem = wrap(ForeignMemory(CUVIS_CUDA_IPC_BACKEND_LEGACY, kForeignSize).at(0), kForeignSize,
                 releases);
  HeldStream stream;
  mem.reset();
  CHECK(releases.count == 0);
  stream.release();
  CHECK(eventually([&] { return releases.count == 1; }));
}

TEST_CASE("a pointer that is not what it is said to be is not wrapped, and not released") {
  NEEDS_CUDA();
  Releases releases;
  Mem mem;
  const auto attempt = [&](int on, void* pointer, uint64_t size) {
    return cuvis_cuda_mem_wrap(on, pointer, size, count_release, &releases, mem.out());
  };
  std::string host = "host";
  CHECK_FAILS(attempt(0, host.data(), 4), ARGUMENT, "is not device memory");
  for (const int backend : backends()) {
    const ForeignMemory memory(backend, kForeignSize);
    CHECK_FAILS(attempt(0, memory.at(8), kForeignSize), ARGUMENT,
                "pass the end of their allocation");
    CHECK_FAILS(attempt(0, memory.at(0), 0), ARGUMENT, "0 is no size");
    CHECK_FAILS(attempt(CUVIS_CUDA_DEVICE_HOST, memory.at(0), 8), ARGUMENT, "memory of device 0");
    if (on_simulator()) CHECK_FAILS(attempt(1, memory.at(0), 8), ARGUMENT, "not of device 1");
  }
  CHECK(releases.count == 0);
}

TEST_CASE("wrapped memory whose backend turns out not to work is exported as a snapshot") {
  NEEDS_SIMULATOR();
  const ForeignMemory memory(CUVIS_CUDA_IPC_BACKEND_LEGACY, kForeignSize);
  simulator::fail("cuIpcGetMemHandle", CUDA_ERROR_NOT_SUPPORTED, 0, 1000);
  Mem mem;
  REQUIRE_OK(cuvis_cuda_mem_wrap(0, memory.at(0), kForeignSize, nullptr, nullptr, mem.out()));
  CHECK(Exported(mem).is_snapshot());
}

TEST_CASE("an export does not wait for a release callback that wants the caller's lock") {
  NEEDS_CUDA();
  std::mutex sdks_lock;
  const cuvis_cuda_release_callback_t release = [](void*, void* mutex) {
    const std::lock_guard lock(*static_cast<std::mutex*>(mutex));
  };
  Mem wrapped;
  REQUIRE_OK(cuvis_cuda_mem_wrap(0,
                                 ForeignMemory(CUVIS_CUDA_IPC_BACKEND_LEGACY, kForeignSize).at(0),
                                 kForeignSize, release, &sdks_lock, wrapped.out()));
  const Mem cube = buffer_of("cube");
  const Mem frozen = open(Exported(cube, CUVIS_CUDA_IPC_BACKEND_POOL).descriptor);
  {
    const std::lock_guard lock(sdks_lock);
    REQUIRE_OK(cuvis_cuda_mem_free_async(wrapped.out(), nullptr));
    CHECK(Exported(cube, CUVIS_CUDA_IPC_BACKEND_POOL).is_snapshot());
  }
  REQUIRE_OK(cuvis_cuda_mem_trim(0));
}
