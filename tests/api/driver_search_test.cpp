// How often the library looks for a driver that is missing or does not start.
#include <dlfcn.h>

#include "support/driver.hpp"
#include "support/sharing.hpp"

using namespace test;

namespace {

int count_of_gpus() {
  int count = -1;
  REQUIRE_OK(cuvis_cuda_device_get_count(&count));
  return count;
}

// How often the loader searches the disk for the driver while a process repeats a command.
size_t searches_during(const std::string& command, int times) {
  Remote remote({"LD_DEBUG=libs", "CUDA_VISIBLE_DEVICES="});
  remote.share(kAuto, 8, 1, CUVIS_CUDA_DEVICE_HOST);
  for (int time = 0; time < times; ++time) remote.ask(command);
  const std::string log = remote.finish().err;
  const std::string line = "find library=libcuda.so.1";
  size_t count = 0;
  for (size_t at = log.find(line); at != std::string::npos; at = log.find(line, at + 1)) ++count;
  return count;
}

}  // namespace

TEST_CASE("uploads on the host device search the disk for the driver once") {
  CHECK(searches_during("write 1", 50) == 1);
}

TEST_CASE("a missing driver is not searched for at each attempt to use a GPU") {
  const size_t for_two = searches_during("leased 0", 2);
  CHECK(for_two > 0);
  CHECK(searches_during("leased 0", 50) == for_two);
}

TEST_CASE("a driver that shows no GPU is asked once, and again when other GPUs are made visible") {
  NEEDS_SIMULATOR();
  REQUIRE(setenv("CUDA_VISIBLE_DEVICES", "", 1) == 0);
  for (int time = 0; time < 50; ++time) CHECK(count_of_gpus() == 0);
  CHECK(simulator::calls("cuInit") == 1);
  CHECK_FAILS(cuvis_cuda_device_check_backend(0, kAuto), NOT_AVAILABLE, "CUDA_VISIBLE_DEVICES");
  REQUIRE(setenv("CUDA_VISIBLE_DEVICES", "1", 1) == 0);
  CHECK(count_of_gpus() == 1);
}

TEST_CASE("a driver that keeps failing is not started at each call, and works once it recovers") {
  NEEDS_SIMULATOR();
  constexpr unsigned kCalls = 200;
  simulator::fail("cuInit", CUDA_ERROR_SYSTEM_NOT_READY, 0, kCalls);
  for (unsigned call = 0; call < kCalls; ++call) CHECK(count_of_gpus() == 0);
  CHECK(simulator::calls("cuInit") < kCalls);
  simulator::stop_failing();
  CHECK(eventually([] { return count_of_gpus() == 2; }));
}

TEST_CASE("a driver that the program loads later, from a folder of its own, is found") {
  SKIP_UNLESS(on_host() && count_of_gpus() == 0 &&
                  dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) == nullptr,
              "needs a machine without a driver");
  CHECK(count_of_gpus() == 0);
  REQUIRE(dlopen(built("simulated_driver/libcuda.so.1").c_str(), RTLD_NOW) != nullptr);
  REQUIRE(unsetenv("CUDA_VISIBLE_DEVICES") == 0);
  CHECK(count_of_gpus() == 2);
}
