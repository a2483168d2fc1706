#include <array>
#include <cmath>

#include "images.hpp"

using namespace test;

TEST_CASE("an image is made from a host or a device pointer, and keeps its own description") {
  std::vector<double> wavelengths{450.25, 399.75};
  std::string value = "{2, 1}";
  const cuvis_cuda_metadata_t entry{"Default Bands", value.c_str()};
  Description given = geometry(3, 1, 2, CUVIS_CUDA_FORMAT_INT16, CUVIS_CUDA_LAYOUT_BIL);
  given.wavelengths = wavelengths.data();
  given.metadata = &entry;
  given.metadata_count = 1;
  const Mem from_host = image_of(given, "0123456789ab");
  const Mem from_device = image_of(given, view_of(from_host).device_ptr);
  const Mem back = image_of(given, view_of(from_device).device_ptr, CUVIS_CUDA_DEVICE_HOST);
  wavelengths[0] = 0;
  value[1] = 'x';

  for (const Mem* image : {&from_host, &from_device, &back}) {
    CHECK(contents(*image) == "0123456789ab");
    const Description kept = description_of(*image);
    CHECK((kept.width == 3 && kept.height == 1 && kept.channels == 2));
    CHECK((kept.format == CUVIS_CUDA_FORMAT_INT16 && kept.layout == CUVIS_CUDA_LAYOUT_BIL));
    CHECK((kept.wavelengths[0] == 450.25 && kept.wavelengths[1] == 399.75));
    REQUIRE(kept.metadata_count == 1);
    CHECK(std::string(kept.metadata[0].key) == "default bands");
    const char* found = nullptr;
    REQUIRE_OK(cuvis_cuda_image_get_metadata(*image, "DEFAULT bands", &found));
    CHECK(std::string(found) == "{2, 1}");
    CHECK(cuvis_cuda_image_get_metadata(*image, "fwhm", &found) == status_not_available);
  }
}

TEST_CASE("a buffer of the right length becomes an image without a copy") {
  const Mem mem = allocate(25);
  Mem aligned;
  Mem unaligned;
  Mem image;
  REQUIRE_OK(cuvis_cuda_mem_slice(mem, 0, 24, aligned.out()));
  REQUIRE_OK(cuvis_cuda_mem_slice(mem, 1, 24, unaligned.out()));
  Description description = geometry(2, 2, 3, CUVIS_CUDA_FORMAT_UINT16);
  CHECK_FAILS(cuvis_cuda_image_from_mem(mem, &description, image.out()), ARGUMENT,
              "2 x 2 x 3 uint16 takes 24", "25");
  CHECK_FAILS(cuvis_cuda_image_from_mem(unaligned, &description, image.out()), ARGUMENT,
              "not aligned");
  REQUIRE_OK(cuvis_cuda_image_from_mem(aligned, &description, image.out()));
  CHECK(view_of(image).device_ptr == view_of(mem).device_ptr);
  CHECK(info_of(image).is_image == 1);
  CHECK_FAILS(cuvis_cuda_image_get_description(aligned, &description), NOT_FOUND,
              "no image description");
}

TEST_CASE("a description that is wrong or past a limit is refused before anything is allocated") {
  const auto create = [](const Description& description) {
    Mem image;
    return cuvis_cuda_image_create(device(), &description, nullptr, 0, image.out());
  };
  CHECK_FAILS(create(geometry(0, 1, 1)), ARGUMENT, "no elements");
  CHECK_FAILS(create(geometry(1, 1, 1, 0)), ARGUMENT, "0 is not a format");
  CHECK_FAILS(create(geometry(1, 1, 1, CUVIS_CUDA_FORMAT_UINT8, 3)), ARGUMENT, "3 is not a layout");
  CHECK_FAILS(create(geometry(uint64_t{1} << 32, uint64_t{1} << 32, 1)), LIMIT, "past the limit");
  CHECK_FAILS(create(geometry(1 << 30, 1 << 30, 16)), LIMIT, "past the limit");
  Description description = geometry(1, 1, 1);
  const double not_a_number = NAN;
  description.wavelengths = &not_a_number;
  CHECK_FAILS(create(description), ARGUMENT, "not a finite number");

  description = geometry(1, 1, 1);
  description.metadata_count = 2;
  CHECK_FAILS(create(description), ARGUMENT, "entry 0 is NULL");
  const std::array<cuvis_cuda_metadata_t, 2> twice{{{"gain", "1"}, {"Gain", "2"}}};
  description.metadata = twice.data();
  CHECK_FAILS(create(description), ARGUMENT, "\"gain\" twice");
  CHECK(counters().live_bytes + counters().cached_bytes == 0);
}
