#include <cmath>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "sharing.hpp"

namespace {

template <class T>
std::vector<T> elements_of(const std::string& path) {
  const std::string bytes = test::read_file(path);
  std::vector<T> elements(bytes.size() / sizeof(T));
  std::memcpy(elements.data(), bytes.data(), elements.size() * sizeof(T));
  return elements;
}

test::Outcome run_ndvi(const std::string& header, const test::TemporaryFolder& output) {
  const test::Producer producer(header);
  return test::run_example(
      "ndvi", {test::built("bin/example-ndvi.ptx"), producer.descriptor(), output / "ndvi.hdr"});
}

// Where a real file keeps its two bands, in elements, so that the library has no part in the
// expected values.
struct Bands {
  size_t width;
  size_t height;
  size_t line_stride;
  size_t red_start;
  size_t infrared_start;
};

template <class T>
void check_against_cpu(const std::string& header, const std::string& data, const Bands& bands,
                       const std::string& wavelengths) {
  const test::TemporaryFolder output;
  const test::Outcome outcome = run_ndvi(test::real_files() + header, output);
  REQUIRE_EQ(outcome.err, "");
  CHECK_EQ(outcome.out, "NDVI from the bands at " + wavelengths + " nm\n");
  const auto found = elements_of<float>(output / "ndvi.raw");
  REQUIRE_EQ(found.size(), bands.width * bands.height);

  const auto cube = elements_of<T>(test::real_files() + data);
  size_t wrong = 0;
  for (size_t pixel = 0; pixel < found.size(); ++pixel) {
    const size_t offset = pixel / bands.width * bands.line_stride + pixel % bands.width;
    const double red = cube.at(bands.red_start + offset);
    const double infrared = cube.at(bands.infrared_start + offset);
    const double expected = infrared + red == 0 ? 0 : (infrared - red) / (infrared + red);
    if (!(std::abs(found[pixel] - expected) < 1e-6)) ++wrong;
  }
  CHECK_EQ(wrong, 0);
}

}  // namespace

TEST_CASE("the NDVI example matches the CPU on a real uint16 cube") {
  NEEDS_GPU();
  NEEDS_REAL_FILES();
  // 43 x 31 x 580, interleaved by line.
  check_against_cpu<uint16_t>("/plantcv/corn-kernel-hyperspectral.hdr",
                              "/plantcv/corn-kernel-hyperspectral.raw",
                              {43, 31, 43 * 580, 43 * 267, 43 * 376}, "670.42 and 799.671");
}

TEST_CASE("the NDVI example matches the CPU on a real float32 cube") {
  NEEDS_GPU();
  NEEDS_REAL_FILES();
  // 30 x 25 x 425, band after band.
  check_against_cpu<float>("/isofit/ang20160910t185702_2rdn_img.hdr",
                           "/isofit/ang20160910t185702_2rdn_img",
                           {30, 25, 30, 30 * 25 * 59, 30 * 25 * 85}, "671.95 and 802.18");
}

TEST_CASE("the NDVI example gives known values, and 0 for a black pixel") {
  NEEDS_GPU();
  const test::TemporaryFolder folder;
  const test::Outcome outcome =
      run_ndvi(test::write_small_cube(folder, {9, 10, 30, 9, 0, 0}), folder);
  REQUIRE_EQ(outcome.err, "");
  CHECK(elements_of<float>(folder / "ndvi.raw") == std::vector<float>{0.5F, 0});
}

TEST_CASE("the NDVI example launches on a GPU, and on the host device says that it needs one") {
  const test::TemporaryFolder folder;
  const test::TemporaryFolder output;
  const test::Outcome outcome = run_ndvi(test::write_small_cube(folder, "abcdef"), output);
  if (test::on_host()) {
    CHECK_EQ(outcome.err, "the cube is on the host device, and the NDVI kernel needs a GPU\n");
    CHECK_EQ(outcome.status, 1);
    CHECK(test::names_in(output.path()).empty());
  } else {
    REQUIRE_EQ(outcome.err, "");
    CHECK_EQ(outcome.out, "NDVI from the bands at 670.5 and 800 nm\n");
    CHECK_EQ(elements_of<float>(output / "ndvi.raw").size(), 2);
  }
}

TEST_CASE("the NDVI example refuses a cube without an infrared band") {
  const test::TemporaryFolder folder;
  const test::Outcome outcome =
      run_ndvi(test::write_small_cube(folder, "abcdef", "450, 550, 670"), folder);
  CHECK_EQ(outcome.err, "the cube has no band near 800 nm\n");
  CHECK_EQ(outcome.status, 1);
}
