#include <cstdlib>

#include "modules.hpp"
#include "support/driver.hpp"
#include "support/sharing.hpp"

using namespace test;

namespace {

bool has_peers() {
  int count = 0;
  int can = 0;
  if (!on_host()) REQUIRE_OK(cuvis_cuda_device_get_count(&count));
  if (count >= 2) REQUIRE_OK(cuvis_cuda_peer_can_access(0, 1, &can));
  return can == 1;
}
#define NEEDS_PEERS() SKIP_UNLESS(has_peers(), "needs two GPUs that are peers")

// On a real GPU a kernel of device 0 adds to the buffer's first number.
void check_device_0_reaches(CUVIS_CUDA_MEM mem) {
  const void* pointer = view_of(mem).device_ptr;
  if (on_simulator()) {
    CHECK(simulator::can_write(0, pointer));
    return;
  }
  const uint32_t before = numbers_in(mem).front();
  REQUIRE_OK(launch(function_of(load_ptx(), "add"), one_block(1), pointer, 5U));
  REQUIRE_OK(cuvis_cuda_stream_synchronize(0, nullptr));
  CHECK(numbers_in(mem).front() == before + 5);
}

// Only the simulated driver can be asked: on a real GPU the attempt would end the context.
void check_out_of_reach(int from, CUVIS_CUDA_MEM mem) {
  if (on_simulator()) CHECK_FALSE(simulator::can_reach(from, view_of(mem).device_ptr));
}

}  // namespace

TEST_CASE("a device is no peer of itself or of the host device") {
  int value = -1;
  REQUIRE_OK(cuvis_cuda_peer_can_access(device(), device(), &value));
  CHECK(value == 0);
  value = -1;
  REQUIRE_OK(cuvis_cuda_peer_can_access(device(), CUVIS_CUDA_DEVICE_HOST, &value));
  CHECK(value == 0);
  CHECK_FAILS(cuvis_cuda_peer_enable(device(), CUVIS_CUDA_DEVICE_HOST), NOT_AVAILABLE,
              "host device");
  CHECK_FAILS(cuvis_cuda_peer_disable(0, 0), ARGUMENT, "its own peer");
  CHECK_FAILS(cuvis_cuda_peer_get_attribute(0, 0, CUVIS_CUDA_PEER_ACCESS_SUPPORTED, &value),
              ARGUMENT, "its own peer");
  CHECK_FAILS(cuvis_cuda_peer_get_attribute(0, 1, 9, &value), ARGUMENT, "9 is not an attribute");
}

TEST_CASE("a link's attributes are the driver's") {
  NEEDS_PEERS();
  for (const auto& [ours, drivers] :
       {std::pair{CUVIS_CUDA_PEER_PERFORMANCE_RANK, CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK},
        {CUVIS_CUDA_PEER_ACCESS_SUPPORTED, CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED},
        {CUVIS_CUDA_PEER_NATIVE_ATOMIC_SUPPORTED, CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED},
        {CUVIS_CUDA_PEER_CUDA_ARRAY_ACCESS_SUPPORTED,
         CU_DEVICE_P2P_ATTRIBUTE_CUDA_ARRAY_ACCESS_SUPPORTED},
        {CUVIS_CUDA_PEER_ACCESS_ACCESS_SUPPORTED,
         CU_DEVICE_P2P_ATTRIBUTE_CUDA_ARRAY_ACCESS_SUPPORTED}}) {
    int value = -1;
    int expected = -2;
    REQUIRE_OK(cuvis_cuda_peer_get_attribute(0, 1, ours, &value));
    REQUIRE_CU(DRIVER(cuDeviceGetP2PAttribute, 8000)(&expected, drivers, 0, 1));
    CHECK(value == expected);
  }
}

TEST_CASE("peer access covers every backend's buffers, old and new, in one direction") {
  NEEDS_PEERS();
  NEEDS_OWN_PROCESS();
  for (const int backend : backends()) {
    CAPTURE(backend);
    const Mem old = allocate(8, backend, 1);
    const Mem other_way = allocate(8, backend, 0);
    allocate(8, backend, 1);  // goes to the cache
    check_out_of_reach(0, old);
    REQUIRE_OK(cuvis_cuda_peer_enable(0, 1));
    REQUIRE_OK(cuvis_cuda_peer_enable(0, 1));
    const Mem recycled = allocate(8, backend, 1);
    const Mem fresh = allocate(8, backend, 1);
    for (const Mem* mem : {&old, &recycled, &fresh}) check_device_0_reaches(*mem);
    check_out_of_reach(1, other_way);
    REQUIRE_OK(cuvis_cuda_peer_disable(0, 1));
    for (const Mem* mem : {&old, &recycled, &fresh}) check_out_of_reach(0, *mem);
  }
}

TEST_CASE("an export opens onto a peer, and the last mapping leaves only the driver's switch on") {
  NEEDS_PEERS();
  NEEDS_OWN_PROCESS();
  Remote exporter;
  for (const int backend : backends()) {
    CAPTURE(backend);
    const Mem own = buffer_of(pattern(8, 1), backend, 1);
    const Exported own_export(own);
    for (const Descriptor& descriptor : {exporter.share(backend, 8, 1, 1), own_export.descriptor}) {
      Mem first = open(descriptor, CUVIS_CUDA_OPEN_DEVICE_SET, 0);
      Mem second = open(descriptor, CUVIS_CUDA_OPEN_DEVICE_SET, 0);
      CHECK(view_of(first).device_ordinal == 0);
      CHECK((contents(first) == pattern(8, 1)));
      first.reset();
      REQUIRE_OK(cuvis_cuda_peer_enable(0, 1));
      REQUIRE_OK(cuvis_cuda_peer_disable(0, 1));
      check_device_0_reaches(second);
      second.reset();
      REQUIRE_OK(cuvis_cuda_mem_trim(0));
      if (backend == CUVIS_CUDA_IPC_BACKEND_LEGACY) {
        // Other code may have found the driver's switch on, and rely on it.
        check_device_0_reaches(own);
        REQUIRE_OK(cuvis_cuda_peer_disable(0, 1));
      }
      check_out_of_reach(0, own);
    }
  }
}

TEST_CASE("an enable that fails leaves no buffer within reach") {
  NEEDS_SIMULATOR();
  const Mem legacy = allocate(8, CUVIS_CUDA_IPC_BACKEND_LEGACY, 1);
  const Mem mapped = allocate(8, CUVIS_CUDA_IPC_BACKEND_VMM, 1);
  simulator::fail("cuMemSetAccess", CUDA_ERROR_UNKNOWN, 0, 1);
  CHECK_FAILS(cuvis_cuda_peer_enable(0, 1), DRIVER, "cuMemSetAccess");
  check_out_of_reach(0, legacy);
  check_out_of_reach(0, mapped);
}

TEST_CASE("peer access that other code enabled is left enabled") {
  NEEDS_PEERS();
  NEEDS_OWN_PROCESS();
  const Mem mem = allocate(8, CUVIS_CUDA_IPC_BACKEND_LEGACY, 1);
  CUcontext peer = nullptr;
  REQUIRE_CU(DRIVER(cuDevicePrimaryCtxRetain, 7000)(&peer, 1));
  const ScopedContext context(0);
  REQUIRE_CU(DRIVER(cuCtxEnablePeerAccess, 4000)(peer, 0));
  REQUIRE_OK(cuvis_cuda_peer_enable(0, 1));
  REQUIRE_OK(cuvis_cuda_peer_disable(0, 1));
  check_device_0_reaches(mem);
}

TEST_CASE("memory that a peer still uses is not reused") {
  NEEDS_PEERS();
  NEEDS_OWN_PROCESS();
  Mem mem = allocate(8, CUVIS_CUDA_IPC_BACKEND_AUTO, 1);
  const void* address = view_of(mem).device_ptr;
  REQUIRE_OK(cuvis_cuda_peer_enable(0, 1));
  const HeldStream on_the_peer(0);
  mem.reset();
  CHECK(view_of(allocate(8, CUVIS_CUDA_IPC_BACKEND_AUTO, 1)).device_ptr != address);
}

TEST_CASE("GPUs that are no peers say so") {
  NEEDS_SIMULATOR();
  REQUIRE(setenv("SIMULATED_CUDA_NO_PEERS", "1", 1) == 0);
  CHECK_FALSE(has_peers());
  CHECK_FAILS(cuvis_cuda_peer_enable(0, 1), NOT_AVAILABLE, "device 0 cannot reach", "device 1");
  const Exported exported(allocate(8));
  auto options = open_options(CUVIS_CUDA_OPEN_DEVICE_SET, 1);
  CHECK_FAILS(try_open(exported.descriptor, &options), NOT_AVAILABLE, "device 1 cannot reach");
  options.device = CUVIS_CUDA_DEVICE_HOST;
  CHECK_FAILS(try_open(exported.descriptor, &options), NOT_AVAILABLE, "onto the host device");
}
