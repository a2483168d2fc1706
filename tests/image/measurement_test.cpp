#include <array>

#include "images.hpp"
#include "support/driver.hpp"

using namespace test;

TEST_CASE("a measurement holds images by key, and lists the keys in order") {
  const Mesu measurement = measurement_of(image_of(geometry(1, 1, 3), "old"));
  REQUIRE_OK(
      cuvis_cuda_measurement_put_image(measurement, "abc", image_of(geometry(1, 1, 3), "abc")));
  const char* first = nullptr;
  const char* second = nullptr;
  REQUIRE_OK(cuvis_cuda_measurement_get_key(measurement, 0, &first));
  REQUIRE_OK(
      cuvis_cuda_measurement_put_image(measurement, "cube", image_of(geometry(1, 1, 3), "new")));
  REQUIRE_OK(cuvis_cuda_measurement_get_key(measurement, 1, &second));
  uint64_t count = 0;
  REQUIRE_OK(cuvis_cuda_measurement_get_key_count(measurement, &count));
  CHECK(count == 2);
  CHECK(std::string(first) + " " + second == "cube abc");
  Mem image;
  REQUIRE_OK(cuvis_cuda_measurement_get_image(measurement, "cube", image.out()));
  CHECK(contents(image) == "new");

  CUVIS_CUDA_IMBUFFER missing{};
  CHECK(cuvis_measurement_get_data_image_cuda(measurement, "pan", &missing) ==
        status_not_available);
  CHECK_FAILS(cuvis_cuda_measurement_get_image(measurement, "pan", image.out()), NOT_FOUND,
              "\"pan\"", "cube, abc");
  CHECK_FAILS(cuvis_cuda_measurement_get_key(measurement, 2, &first), ARGUMENT, "has 2");
  CHECK_FAILS(cuvis_cuda_measurement_put_image(measurement, "", image), ARGUMENT, "1 to 255");
  CHECK_FAILS(cuvis_cuda_measurement_put_image(measurement, "x", allocate(8)), ARGUMENT,
              "no image");
}

TEST_CASE("the vendor's getter describes the image itself, which outlives its measurement") {
  const std::array wavelengths{450.49, 450.5, 0.0};
  Description description = geometry(2, 1, 3, CUVIS_CUDA_FORMAT_UINT16);
  description.wavelengths = wavelengths.data();
  Mem original = image_of(description, "0123456789ab");
  Mirrored cube(measurement_of(original));
  CHECK(view_of(cube.handle).device_ptr == view_of(original).device_ptr);
  original.reset();
  Mem copy;
  REQUIRE_OK(cuvis_cuda_mem_copy_handle(cube.handle, copy.out()));
  cube.mem.reset();

  CHECK((cube.width == 2 && cube.height == 1 && cube.channels == 3));
  CHECK((cube.bytes == 2 && cube.length == 12 && cube.format == imbuffer_format_uint16));
  CHECK((cube.wavelength[0] == 450 && cube.wavelength[1] == 451 && cube.wavelength[2] == 0));
  CHECK(contents(copy) == "0123456789ab");
  CHECK(Mirrored(measurement_of(image_of(geometry(1, 1, 1)))).wavelength == nullptr);
}

TEST_CASE(
    "the vendor's getter refuses what its fields cannot hold, and names the getter that can") {
  constexpr const char* kOtherGetter = "cuvis_cuda_measurement_get_image";
  const auto get = [](const Description& description) {
    CUVIS_CUDA_IMBUFFER image{};
    return cuvis_measurement_get_data_image_cuda(measurement_of(image_of(description)), "cube",
                                                 &image);
  };
  CHECK_FAILS(get(geometry(2, 2, 2, CUVIS_CUDA_FORMAT_UINT8, CUVIS_CUDA_LAYOUT_BSQ)), UNSUPPORTED,
              "bsq", kOtherGetter);
  CHECK_FAILS(get(geometry(1, 1, 65536)), LIMIT, "65,535 channels", kOtherGetter);
  CHECK_FAILS(get(geometry(65536, 65536, 1)), LIMIT, "4 GiB", kOtherGetter);
  CHECK_FAILS(get(geometry(32768, 32768, 1, CUVIS_CUDA_FORMAT_INT16)), LIMIT, "4 GiB",
              kOtherGetter);
  CHECK(Mirrored(measurement_of(image_of(geometry(1, 1, 65535)))).channels == 65535);
}

TEST_CASE("freeing a measurement fences work that was enqueued after its handles were freed") {
  NEEDS_CUDA();
  Mesu measurement = measurement_of(image_of(geometry(4, 4, 4)));
  const void* address = view_of(Mirrored(measurement).handle).device_ptr;
  const HeldStream reading;
  measurement.reset();
  CHECK(view_of(allocate(64)).device_ptr != address);
}
