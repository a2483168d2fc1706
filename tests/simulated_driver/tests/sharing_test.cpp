#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "bare_calls.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/shortage.hpp"

using namespace facts;

namespace {

CUresult open_legacy(CUdeviceptr& start, const CUipcMemHandle& handle) {
  return DRIVER(cuIpcOpenMemHandle, 11000)(&start, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
}

struct LegacyExporter {
  LegacyExporter() {
    REQUIRE_EQ(process.read_line(), "exported");
    test::read_file(folder / "handle").copy(handle.reserved, sizeof handle);
  }

  test::TemporaryFolder folder;
  test::Process process{{test::built("bin/driver_peer"), "legacy", folder / "handle"}};
  CUipcMemHandle handle{};
};

void add_one_in_another_process(const std::string& kind, int fd, const std::string& file = "") {
  REQUIRE_EQ(fcntl(fd, F_SETFD, 0), 0);
  const auto outcome = test::run({test::built("bin/driver_peer"), kind, std::to_string(fd), file});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
}

}  // namespace

TEST_CASE("driver: a legacy handle opens at the base and its opens are counted") {
  const LegacyExporter exporter;
  const test::ScopedContext context;
  CUdeviceptr first = 0;
  CUdeviceptr second = 0;
  REQUIRE_CU(open_legacy(first, exporter.handle));
  REQUIRE_CU(open_legacy(second, exporter.handle));
  CHECK_EQ(first, second);
  REQUIRE_CU(DRIVER(cuIpcCloseMemHandle, 4010)(first));
  CHECK_EQ(read_word(second), 7);
  REQUIRE_CU(DRIVER(cuIpcCloseMemHandle, 4010)(second));
}

TEST_CASE("driver: a legacy handle does not open once its exporter is dead") {
  LegacyExporter exporter;
  exporter.process.signal(SIGKILL);
  exporter.process.finish();
  const test::ScopedContext context;
  CUdeviceptr start = 0;
  CHECK_EQ(open_legacy(start, exporter.handle), CUDA_ERROR_INVALID_HANDLE);
}

TEST_CASE("driver: a legacy handle does not open in the process that made it") {
  const test::ScopedContext context;
  CUipcMemHandle handle{};
  REQUIRE_CU(DRIVER(cuIpcGetMemHandle, 4010)(&handle, allocate()));
  CUdeviceptr start = 0;
  CHECK_EQ(open_legacy(start, handle), CUDA_ERROR_INVALID_CONTEXT);
}

TEST_CASE("driver: only cuMemAlloc's memory has a legacy handle") {
  const test::ScopedContext context;
  CUipcMemHandle handle{};
  for (const CUdeviceptr start : {map(create_physical()), allocate_from(create_pool())}) {
    CHECK_EQ(DRIVER(cuIpcGetMemHandle, 4010)(&handle, start), CUDA_ERROR_INVALID_VALUE);
  }
}

TEST_CASE("driver: another process writes to a physical allocation through its fd") {
  const test::ScopedContext context;
  const auto handle = create_physical();
  const CUdeviceptr start = map(handle);
  write_word(start, 7);
  const int fd = export_physical(handle);
  CHECK_EQ(fcntl(fd, F_GETFD), FD_CLOEXEC);
  add_one_in_another_process("vmm", fd);
  CHECK_EQ(read_word(start), 8);
}

TEST_CASE("driver: an imported physical allocation outlives the original and maps only whole") {
  const test::ScopedContext context;
  const auto handle = create_physical();
  const CUdeviceptr start = map(handle);
  write_word(start, 7);
  const int fd = export_physical(handle);
  const auto imported = import_physical(fd);
  close(fd);
  REQUIRE_CU(DRIVER(cuMemUnmap, 10020)(start, kSize));
  REQUIRE_CU(DRIVER(cuMemRelease, 10020)(handle));
  for (const size_t size : {kSize / 2, kSize * 2}) {
    CHECK_EQ(DRIVER(cuMemMap, 10020)(reserve(size), size, 0, imported, 0),
             CUDA_ERROR_NOT_SUPPORTED);
  }
  CHECK_EQ(read_word(map(imported)), 7);
}

TEST_CASE("driver: a regular file does not import") {
  const test::ScopedContext context;
  const test::TemporaryFolder folder;
  const int fd = open(folder.write("file", std::string(4096, 'x')).c_str(), O_RDWR | O_CLOEXEC);
  CUmemGenericAllocationHandle handle = 0;
  CHECK_EQ(DRIVER(cuMemImportFromShareableHandle, 10020)(&handle, os_handle(fd), kFd),
           CUDA_ERROR_UNKNOWN);
  close(fd);
}

TEST_CASE("driver: another process writes to a pool's allocation through the pool's fd") {
  const test::ScopedContext context;
  CUmemoryPool pool = create_pool();
  allocate_from(pool);
  const CUdeviceptr start = allocate_from(pool);
  write_word(start, 7);
  const int fd = export_pool(pool);
  CHECK_EQ(fcntl(fd, F_GETFD), 0);
  const auto data = export_pointer(start);
  const test::TemporaryFolder folder;
  add_one_in_another_process(
      "pool", fd, folder.write("data", {reinterpret_cast<const char*>(&data), sizeof data}));
  CHECK_EQ(read_word(start), 8);
}

TEST_CASE("driver: a pool's pointer exports only from its start and after the pool") {
  const test::ScopedContext context;
  CUmemoryPool pool = create_pool();
  const CUdeviceptr start = allocate_from(pool);
  CUmemPoolPtrExportData data{};
  CHECK_EQ(DRIVER(cuMemPoolExportPointer, 11020)(&data, start), CUDA_ERROR_INVALID_VALUE);
  export_pool(pool);
  CHECK_EQ(DRIVER(cuMemPoolExportPointer, 11020)(&data, start + 512), CUDA_ERROR_INVALID_VALUE);
  CHECK_EQ(DRIVER(cuMemPoolExportPointer, 11020)(&data, start), CUDA_SUCCESS);
}

TEST_CASE("driver: a pool whose first export finds no file descriptor is never exported") {
  NEEDS_NO_UBSAN();
  NEEDS_OWN_PROCESS();
  const test::ScopedContext context;
  CUmemoryPool ruined = create_pool();
  CUmemoryPool exported_before = create_pool();
  export_pool(exported_before);
  const auto try_export = [call = DRIVER(cuMemPoolExportToShareableHandle, 11020)](auto pool) {
    int fd = -1;
    return call(&fd, pool, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0);
  };
  {
    const test::NoFileDescriptors shortage;
    CHECK_EQ(try_export(ruined), CUDA_ERROR_OPERATING_SYSTEM);
    CHECK_EQ(try_export(exported_before), CUDA_ERROR_OPERATING_SYSTEM);
  }
  CHECK_EQ(try_export(ruined), CUDA_ERROR_OPERATING_SYSTEM);
  CHECK_EQ(try_export(exported_before), CUDA_SUCCESS);
}

TEST_CASE("driver: two imports from a pool are one and the first free ends it") {
  const test::ScopedContext context;
  CUmemoryPool pool = create_pool();
  const int fd = export_pool(pool);
  const auto data = export_pointer(allocate_from(pool));
  CUmemoryPool imported = import_pool(fd);
  CHECK_NE(imported, pool);
  CHECK_EQ(import_pool(fd), imported);
  const CUdeviceptr start = import_pointer(imported, data);
  CHECK_EQ(import_pointer(imported, data), start);
  REQUIRE_CU(DRIVER(cuMemFree, 3020)(start));
  CHECK_EQ(DRIVER(cuMemFree, 3020)(start), CUDA_ERROR_INVALID_VALUE);
}

TEST_CASE("driver: each import of a pool needs a destroy, after its pointers are freed") {
  const test::ScopedContext context;
  CUmemoryPool pool = create_pool();
  const int fd = export_pool(pool);
  const auto data = export_pointer(allocate_from(pool));
  CUmemoryPool imported = import_pool(fd);
  import_pool(fd);
  const CUdeviceptr start = import_pointer(imported, data);
  CHECK_EQ(DRIVER(cuMemPoolDestroy, 11020)(imported), CUDA_ERROR_INVALID_VALUE);
  REQUIRE_CU(DRIVER(cuMemFree, 3020)(start));
  REQUIRE_CU(DRIVER(cuMemPoolDestroy, 11020)(imported));
  REQUIRE_CU(DRIVER(cuMemPoolDestroy, 11020)(imported));
}

TEST_CASE("driver: an imported pool does not allocate") {
  const test::ScopedContext context;
  CUdeviceptr start = 0;
  CHECK_NE(DRIVER(cuMemAllocFromPoolAsync, 11020)(&start, kSize,
                                                  import_pool(export_pool(create_pool())), nullptr),
           CUDA_SUCCESS);
}
