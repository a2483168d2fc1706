#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <thread>

#include "bare_calls.hpp"
#include "support/checks.hpp"
#include "support/shortage.hpp"

using namespace facts;

TEST_CASE("driver: an unknown call has no address") {
  CHECK_NE(test::driver_call("cuInit", 2000), nullptr);
  CHECK_THROWS_WITH(test::driver_call("cuNoSuchCall", 2000), "the driver lacks cuNoSuchCall");
}

TEST_CASE("driver: a context is current on one thread only") {
  const test::ScopedContext context;
  CUresult elsewhere = CUDA_SUCCESS;
  std::thread([&] {
    CUdeviceptr start = 0;
    elsewhere = DRIVER(cuMemAlloc, 3020)(&start, 1);
  }).join();
  CHECK_NE(current_context(), nullptr);
  CHECK_EQ(elsewhere, CUDA_ERROR_INVALID_CONTEXT);
}

TEST_CASE("driver: the child of a fork cannot use a driver that had started") {
  const test::ScopedContext context;
  const auto allocate_memory = DRIVER(cuMemAlloc, 3020);
  const pid_t child = fork();
  CUdeviceptr start = 0;
  if (child == 0) _exit(allocate_memory(&start, 1));
  int status = 0;
  REQUIRE_EQ(waitpid(child, &status, 0), child);
  CHECK_EQ(WEXITSTATUS(status), CUDA_ERROR_NOT_INITIALIZED);
}

TEST_CASE("driver: a context outlasts a full file table but not a tiny limit of files") {
  NEEDS_NO_UBSAN();
  NEEDS_OWN_PROCESS();
  const test::ScopedContext context;
  const auto synchronize = DRIVER(cuCtxSynchronize, 2000);
  {
    const test::NoFileDescriptors shortage;
    // Long enough for a real driver's own thread to meet the shortage.
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    CHECK_EQ(synchronize(), CUDA_SUCCESS);
  }
  {
    const test::LoweredLimit tiny(RLIMIT_NOFILE, 3);
    CHECK(test::eventually([&] { return synchronize() != CUDA_SUCCESS; }));
  }
  CHECK_EQ(synchronize(), CUDA_ERROR_OPERATING_SYSTEM);
}

TEST_CASE("driver: a device is not its own peer") {
  const test::ScopedContext context;
  int value = -1;
  REQUIRE_CU(DRIVER(cuDeviceCanAccessPeer, 4000)(&value, 0, 0));
  CHECK_EQ(value, 0);
  CHECK_EQ(
      DRIVER(cuDeviceGetP2PAttribute, 8000)(&value, CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, 0, 0),
      CUDA_ERROR_INVALID_DEVICE);
}
