#include <chrono>
#include <vector>

#include "thrown.hpp"

namespace {

const std::vector<uint16_t> kValues{10, 20, 30, 40};

cc::Buffer small_cube(cc::Backend backend = cc::Backend::kAuto) {
  return cc::allocate_image(test::device(), {{2, 1, 2, cc::Format::kUint16}, {500.5, 600}},
                            kValues.data(), backend);
}

}  // namespace

TEST_CASE("C++: an export opens by descriptor and payload until its owner ends") {
  const cc::Buffer cube = small_cube();
  cc::Export shared(cube);
  CHECK(shared.info().backend == cube.info().backend);
  CHECK_FALSE(shared.info().is_snapshot);
  const cc::Descriptor descriptor = shared.descriptor();
  const cc::Payload payload = shared.payload();

  const cc::Buffer first = cc::open_descriptor(descriptor);
  const cc::Buffer second = cc::open_payload(payload.data(), payload.size());
  CHECK(second.description().wavelengths == std::vector{500.5, 600.0});
  shared = cc::Export();
  CHECK_THROWN(cc::open_descriptor(descriptor), kEnded, "");

  cc::fill<uint16_t>(first, 7, 1);
  CHECK(cc::download<uint16_t>(second) == std::vector<uint16_t>{7, 20, 30, 40});
  CHECK(cc::download<uint16_t>(cube) == cc::download<uint16_t>(second));
}

TEST_CASE("C++: an export through another backend says that it is a snapshot") {
  NEEDS_CUDA();
  const cc::Export shared(small_cube(cc::Backend::kVmm), cc::Backend::kPool);
  CHECK(shared.info().backend == cc::Backend::kPool);
  CHECK(shared.info().is_snapshot);
  CHECK(cc::download<uint16_t>(cc::open_descriptor(shared.descriptor())) == kValues);
}

TEST_CASE("C++: a read-only import has only const views") {
  const cc::Export shared(small_cube());
  const cc::Payload payload = shared.payload();
  cc::OpenOptions options;
  options.read_only = true;
  const cc::Buffer opened = cc::open_descriptor(shared.descriptor(), options);
  CHECK(opened.info().read_only);
  CHECK(opened.info().write_protected);
  CHECK(opened.info().origin == cc::Origin::kImported);
  CHECK(cc::open_payload(payload.data(), payload.size(), options).info().read_only);
  CHECK_EQ(cc::View<const uint16_t>(opened).size(), 4);
  CHECK_THROWN(cc::View<uint16_t>(opened), kPermission, "const");
  CHECK_THROWN(cc::fill<uint16_t>(opened, 0), kPermission, "read-only");
}

TEST_CASE("C++: an export opens onto the device that the options name") {
  NEEDS_CUDA();
  SKIP_UNLESS(cc::device_count() > 1 && cc::can_access_peer(0, 1), "needs two GPUs that are peers");
  const cc::Export shared(cc::allocate(1, 8));
  cc::OpenOptions options;
  CHECK_EQ(cc::open_descriptor(shared.descriptor(), options).device(), 1);
  options.device = 0;
  CHECK_EQ(cc::open_descriptor(shared.descriptor(), options).device(), 0);
}

TEST_CASE("C++: an open option of zero is not taken for the default") {
  using std::chrono::milliseconds;
  const auto given = cc::detail::for_c(cc::OpenOptions{false, {}, 0, milliseconds(0)});
  CHECK_EQ(given.flags, CUVIS_CUDA_OPEN_FD_SET);
  CHECK_EQ(given.timeout_ms, 1);
  const auto longest = cc::detail::for_c(cc::OpenOptions{false, {}, 5, milliseconds::max()});
  CHECK_EQ(longest.fd, 5);
  CHECK_EQ(longest.timeout_ms, UINT32_MAX);
}
