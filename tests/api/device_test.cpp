#include <cstdlib>

#include "support/driver.hpp"
#include "support/sharing.hpp"

using namespace test;

namespace {

bool is_available(int backend) {
  int available = -1;
  REQUIRE_OK(cuvis_cuda_ipc_backend_available(backend, &available));
  return available == 1;
}

void append_to_string(int level, const char* message, void* log) {
  *static_cast<std::string*>(log) += std::to_string(level) + " " + message + "\n";
}

}  // namespace

TEST_CASE("the loaded library has the headers' version") {
  std::array<int, 3> version{-1, -1, -1};
  REQUIRE_OK(cuvis_cuda_get_version(version.data(), &version[1], &version[2]));
  CHECK((version == std::array<int, 3>{CUVIS_CUDA_VERSION_MAJOR, CUVIS_CUDA_VERSION_MINOR,
                                       CUVIS_CUDA_VERSION_PATCH}));
}

TEST_CASE("a device describes itself, and its backends are available") {
  NEEDS_OWN_PROCESS();
  auto properties = sized<cuvis_cuda_device_properties_t>();
  uint64_t free = 0;
  REQUIRE_OK(cuvis_cuda_device_get_properties(device(), &properties));
  REQUIRE_OK(cuvis_cuda_device_get_free_memory(device(), &free));
  CHECK((free > 0 && free <= properties.total_memory));
  for (const int backend : backends()) {
    CHECK(is_available(backend));
    REQUIRE_OK(cuvis_cuda_device_check_backend(device(), backend));
  }
  CHECK(counters().live_bytes + counters().cached_bytes == 0);
  if (on_host()) {
    CHECK(std::string(properties.name) == "host");
    return;
  }
  int version = 0;
  REQUIRE_OK(cuvis_cuda_driver_get_version(&version));
  CHECK(version >= 12000);
  CHECK(is_available(kAuto));
  CHECK(properties.compute_major >= 5);
  CHECK(std::string(properties.uuid).size() == 40);
  if (on_gpu()) CHECK(has(run({"nvidia-smi", "-L"}).out, properties.uuid));
}

TEST_CASE("an unknown device or backend is refused") {
  Mem mem;
  int available = 0;
  CHECK_FAILS(cuvis_cuda_mem_alloc(-2, 8, kAuto, mem.out()), ARGUMENT, "-2");
  CHECK_FAILS(cuvis_cuda_mem_alloc(device(), 8, 5, mem.out()), ARGUMENT, "5 is not a backend");
  CHECK_FAILS(cuvis_cuda_ipc_backend_available(-1, &available), ARGUMENT, "-1 is not a backend");
  CHECK_FAILS(
      cuvis_cuda_mem_alloc(CUVIS_CUDA_DEVICE_HOST, 8, CUVIS_CUDA_IPC_BACKEND_VMM, mem.out()),
      NOT_AVAILABLE, "VMM needs a GPU");
  if (!on_host())
    CHECK_FAILS(cuvis_cuda_mem_alloc(99, 8, kAuto, mem.out()), ARGUMENT, "no device 99");
}

TEST_CASE(
    "with no driver or no GPU, nothing is available but the host device, and the reason is given") {
  NEEDS_OWN_PROCESS();
  REQUIRE(setenv("CUDA_VISIBLE_DEVICES", "", 1) == 0);
  int count = -1;
  REQUIRE_OK(cuvis_cuda_device_get_count(&count));
  CHECK(count == 0);
  for (int backend = kAuto; backend <= CUVIS_CUDA_IPC_BACKEND_VMM; ++backend)
    CHECK_FALSE(is_available(backend));
  Mem mem;
  CHECK(cuvis_cuda_mem_alloc(0, 8, kAuto, mem.out()) == status_not_available);
  CHECK_FAILS(cuvis_cuda_device_check_backend(0, kAuto), NOT_AVAILABLE, "CUDA driver");
  CHECK(is_available(CUVIS_CUDA_IPC_BACKEND_HOST));
  CHECK(contents(buffer_of("cube", kAuto, CUVIS_CUDA_DEVICE_HOST)) == "cube");
}

TEST_CASE("AUTO moves past a backend that answers NOT_SUPPORTED, and the reason can be read") {
  NEEDS_SIMULATOR();
  std::string log;
  REQUIRE_OK(cuvis_cuda_log_set_callback(append_to_string, &log));
  simulator::fail("cuMemExportToShareableHandle", CUDA_ERROR_NOT_SUPPORTED, 0, 1000);
  const Mem mem = allocate(8);
  REQUIRE_OK(cuvis_cuda_log_set_callback(nullptr, nullptr));
  CHECK(info_of(mem).backend == CUVIS_CUDA_IPC_BACKEND_POOL);
  CHECK(has(log, "2 VMM is not available on device 0"));
  CHECK_FALSE(is_available(CUVIS_CUDA_IPC_BACKEND_VMM));
  CHECK_FAILS(cuvis_cuda_device_check_backend(0, CUVIS_CUDA_IPC_BACKEND_VMM), NOT_AVAILABLE,
              "cuMemExportToShareableHandle", "CUDA_ERROR_NOT_SUPPORTED");
  Ipc ipc;
  CHECK(cuvis_cuda_ipc_handle_create(mem, CUVIS_CUDA_IPC_BACKEND_VMM, ipc.out()) ==
        status_not_available);
}

TEST_CASE("where no backend can share, memory still works and an export gives every reason") {
  NEEDS_SIMULATOR();
  REQUIRE(setenv("SIMULATED_CUDA_ZERO_ATTRIBUTES", "102,115", 1) == 0);
  simulator::fail("cuIpcGetMemHandle", CUDA_ERROR_NOT_SUPPORTED, 0, 1000);
  const Mem mem = buffer_of("cube");
  CHECK(contents(mem) == "cube");
  Ipc ipc;
  CHECK_FAILS(cuvis_cuda_ipc_handle_create(mem, kAuto, ipc.out()), NOT_AVAILABLE,
              "cuIpcGetMemHandle");
  CHECK_FAILS(cuvis_cuda_device_check_backend(0, kAuto), NOT_AVAILABLE, "VMM", "POOL", "LEGACY");
}

TEST_CASE("a driver that fails once is asked again") {
  NEEDS_SIMULATOR();
  simulator::fail("cuInit", CUDA_ERROR_UNKNOWN);
  CHECK_FAILS(cuvis_cuda_device_check_backend(0, kAuto), NOT_AVAILABLE, "CUDA_ERROR_UNKNOWN");
  simulator::fail("cuMemCreate", CUDA_ERROR_UNKNOWN);
  CHECK_FAILS(cuvis_cuda_device_check_backend(0, CUVIS_CUDA_IPC_BACKEND_VMM), NOT_AVAILABLE,
              "cuMemCreate");
  CHECK(info_of(allocate(8)).backend == CUVIS_CUDA_IPC_BACKEND_VMM);
}

TEST_CASE("a backend is available if it works on the second GPU while the first is busy") {
  NEEDS_SIMULATOR();
  simulator::fail("cuDevicePrimaryCtxRetain", CUDA_ERROR_DEVICE_UNAVAILABLE);
  CHECK(is_available(CUVIS_CUDA_IPC_BACKEND_VMM));
}
