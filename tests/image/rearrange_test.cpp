#include <cmath>
#include <limits>

#include "images.hpp"
#include "support/files.hpp"

using namespace test;

namespace {

struct Shape {
  uint64_t width;
  uint64_t height;
  uint64_t bands;
};

struct FileType {
  int code;
  uint64_t size;
};

void check_load(Shape shape, FileType type, const std::string& interleave, bool big_endian) {
  const auto [width, height, bands] = shape;
  INFO(width, " x ", height, " x ", bands, " type ", type.code, " ", interleave, " ", big_endian);
  const std::string file = pattern(width * height * bands * type.size, width);
  std::string expected(file.size(), '\0');
  const bool is_bsq = interleave == "bsq";
  const bool is_bil = interleave == "bil";
  // Through pointers, since each use of a string is a call in a build that is not optimized.
  const char* from = file.data();
  char* to = expected.data();
  for (uint64_t index = 0; index < width * height * bands; ++index) {
    const uint64_t band = index % bands;
    const uint64_t x = index / bands % width;
    const uint64_t y = index / bands / width;
    uint64_t in_file = index;
    if (is_bsq) in_file = (band * height + y) * width + x;
    if (is_bil) in_file = (y * bands + band) * width + x;
    for (uint64_t byte = 0; byte < type.size; ++byte) {
      to[index * type.size + byte] =
          from[in_file * type.size + (big_endian ? type.size - 1 - byte : byte)];
    }
  }
  const TemporaryFolder folder;
  folder.write("cube.raw", file);
  const std::string header = folder.write(
      "cube.hdr",
      "ENVI\nsamples = " + std::to_string(width) + "\nlines = " + std::to_string(height) +
          "\nbands = " + std::to_string(bands) + "\ndata type = " + std::to_string(type.code) +
          "\ninterleave = " + interleave + "\nbyte order = " + (big_endian ? "1" : "0"));
  Mesu measurement;
  Mem cube;
  REQUIRE_OK(cuvis_cuda_measurement_load(header.c_str(), device(), nullptr, measurement.out()));
  REQUIRE_OK(cuvis_cuda_measurement_get_image(measurement, "cube", cube.out()));
  CHECK((contents(cube) == expected));
}

template <class Element>
void check_as_float(int32_t format, std::vector<Element> values) {
  values.insert(values.end(), {0, -1, std::numeric_limits<Element>::lowest(),
                               std::numeric_limits<Element>::max()});
  while (values.size() < 1001) values.push_back(static_cast<Element>(values.size()));
  const Mirrored cube(measurement_of(image_of(geometry(7, 11, 13, format), values.data())));
  CHECK((cube.format == imbuffer_format_float && cube.bytes == 4 && cube.length == 4004));
  CHECK(description_of(cube.handle).format == CUVIS_CUDA_FORMAT_FLOAT32);
  const std::vector<float> expected(values.begin(), values.end());
  CHECK(
      (contents(cube.handle) == std::string(reinterpret_cast<const char*>(expected.data()), 4004)));
}

}  // namespace

TEST_CASE("kernels reorder and swap small shapes on and beside the edges of a tile") {
  for (const Shape shape :
       {Shape{1, 1, 1}, {1, 5, 3}, {5, 1, 2}, {63, 2, 65}, {64, 2, 64}, {129, 3, 127}}) {
    for (const FileType type : {FileType{1, 1}, {12, 2}, {4, 4}, {5, 8}}) {
      for (const char* interleave : {"bsq", "bil", "bip"}) {
        check_load(shape, type, interleave, false);
        check_load(shape, type, interleave, true);
      }
    }
  }
}

TEST_CASE("kernels hand int16, int32 and float64 images to the vendor's getter as float32") {
  check_as_float<int16_t>(CUVIS_CUDA_FORMAT_INT16, {-9999});
  check_as_float<int32_t>(CUVIS_CUDA_FORMAT_INT32, {16777217, 16777219, -16777217});
  check_as_float<double>(CUVIS_CUDA_FORMAT_FLOAT64, {0.1, 1e-40, -0.0, INFINITY});
}

TEST_CASE("a cube of several slabs is reordered whole") {
  check_load({411, 1030, 41}, {4, 4}, "bsq", true);
  check_load({411, 1030, 41}, {4, 4}, "bil", false);
}
