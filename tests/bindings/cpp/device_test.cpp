#include <string>

#include "support/driver.hpp"
#include "thrown.hpp"

TEST_CASE("C++: the version is that of the headers") {
  const cc::Version version = cc::version();
  CHECK_EQ(version.major, CUVIS_CUDA_VERSION_MAJOR);
  CHECK_EQ(version.minor, CUVIS_CUDA_VERSION_MINOR);
  CHECK_EQ(version.patch, CUVIS_CUDA_VERSION_PATCH);
}

TEST_CASE("C++: a device has the properties that C reports") {
  auto expected = test::sized<cuvis_cuda_device_properties_t>();
  REQUIRE_OK(cuvis_cuda_device_get_properties(test::device(), &expected));
  const cc::DeviceProperties found = cc::device_properties(test::device());
  CHECK_EQ(found.name, std::string(expected.name));
  CHECK_EQ(found.uuid, std::string(expected.uuid));
  CHECK_EQ(found.total_memory, expected.total_memory);
  CHECK_EQ(found.compute_major, expected.compute_major);
  CHECK_EQ(found.compute_minor, expected.compute_minor);
  CHECK_EQ(found.multiprocessors, expected.multiprocessors);
  CHECK_EQ(found.integrated, expected.integrated == 1);

  const uint64_t available = cc::available_memory(test::device());
  CHECK_GT(available, 0);
  CHECK_LE(available, found.total_memory);
  CHECK_THROWN(cc::device_properties(-7), kArgument, "-7");
}

TEST_CASE("C++: a GPU has a driver and its own backends, and not the host's") {
  NEEDS_CUDA();
  CHECK_GE(cc::driver_version(), 12000);
  CHECK_GE(cc::device_count(), 1);
  CHECK(cc::backend_available(cc::Backend::kVmm));
  CHECK_NOTHROW(cc::check_backend(0, cc::Backend::kVmm));
  CHECK_THROWN(cc::check_backend(0, cc::Backend::kHost), kNotAvailable, "HOST");
}

TEST_CASE("C++: peer access is enabled and disabled one direction at a time") {
  NEEDS_CUDA();
  NEEDS_OWN_PROCESS();
  CHECK_FALSE(cc::can_access_peer(0, 0));
  SKIP_UNLESS(cc::device_count() > 1 && cc::can_access_peer(1, 0), "needs two GPUs that are peers");
  CHECK_EQ(cc::peer_attribute(1, 0, cc::PeerAttribute::kAccessSupported), 1);

  const cc::Buffer buffer = cc::allocate(0, 8, cc::Backend::kVmm);
  cc::enable_peer(1, 0);
  if (test::on_simulator()) CHECK(test::simulator::can_reach(1, buffer.data()));
  cc::disable_peer(1, 0);
  if (test::on_simulator()) CHECK_FALSE(test::simulator::can_reach(1, buffer.data()));
}
