#include <atomic>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/files.hpp"
#include "thrown.hpp"

TEST_CASE("C++: a log callback hears warnings, may throw, and is destroyed when replaced") {
  const test::TemporaryFolder folder;
  folder.write("x.raw", "ab");
  const std::string header = folder.write("x.hdr",
                                          "ENVI\nsamples = 1\nlines = 1\nbands = 2\ndata type = 1\n"
                                          "interleave = bip\nwavelength = {1, 2, 3}\n");
  const auto warnings = std::make_shared<std::string>();
  cc::set_log_callback([warnings](cc::LogLevel level, std::string_view message) {
    if (level == cc::LogLevel::kWarning) *warnings += message;
    throw std::runtime_error("the log is full");
  });
  CHECK_EQ(cc::Measurement::load(header, test::device()).image().size(), 2);
  CHECK_NE(warnings->find("wavelength"), std::string::npos);

  cc::set_log_callback(nullptr);
  CHECK_EQ(warnings.use_count(), 1);
  warnings->clear();
  cc::Measurement::load(header, test::device());
  CHECK_EQ(*warnings, "");
}

TEST_CASE("C++: a release callback runs after the last reference, may throw, and is destroyed") {
  const cc::Buffer owned = cc::allocate_from(test::device(), "abcd", 4);
  void* memory = cc::View<char>(owned).data() + 1;
  const auto released = std::make_shared<std::atomic<void*>>(nullptr);
  const auto release = [&]() -> cc::ReleaseCallback {
    return [released](void* given) {
      *released = given;
      throw std::runtime_error("the ring is gone");
    };
  };

  CHECK_THROWN(cc::wrap(test::device(), memory, 0, release()), kArgument, "");
  CHECK_EQ(released.use_count(), 1);
  CHECK(cc::download<char>(cc::wrap(test::device(), memory, 1)) == std::vector{'b'});

  cc::Buffer shared = cc::wrap(test::device(), memory, 2, release()).share();
  CHECK(shared.info().origin == cc::Origin::kWrapped);
  CHECK(cc::download<char>(shared) == std::vector{'b', 'c'});
  CHECK(*released == nullptr);
  shared.reset();
  CHECK(test::eventually([&] { return released.use_count() == 1; }));
  CHECK(*released == memory);
}

TEST_CASE("C++: a resolver answers with a buffer, with none, or with an exception") {
  const auto cube = std::make_shared<cc::Buffer>(cc::allocate_image(test::device(), {{5, 1, 1}}));
  cc::set_resolver([cube](CUVIS_MESU measurement, std::string_view key) {
    if (measurement == 2) throw cc::Error(status_not_processed, cc::ErrorKind::kNotFound, "raw");
    if (measurement == 3) throw std::runtime_error("the camera is gone");
    return key == "cube" ? cube->share() : cc::Buffer();
  });
  CHECK_THROWS_AS(cc::set_resolver([](CUVIS_MESU, std::string_view) { return cc::Buffer(); }),
                  cc::Error);

  CHECK_EQ(cc::get_image(1).data(), cube->data());
  CHECK_EQ(cc::get_imbuffer(1).fields.width, 5);
  CUVIS_CUDA_MEM image = 0;
  CHECK_EQ(cuvis_cuda_measurement_get_image(1, "dark", &image), status_not_available);
  CHECK_EQ(cuvis_cuda_measurement_get_image(2, "cube", &image), status_not_processed);
  CHECK_EQ(cuvis_cuda_measurement_get_image(3, "cube", &image), status_error);

  cc::set_resolver(nullptr);
  CHECK_EQ(cube.use_count(), 1);
  CHECK_THROWN(cc::get_image(1), kHandle, "");
}
