#include <fstream>

#include "cubes.hpp"
#include "support/sharing.hpp"

using namespace test;

namespace {

std::string write_cube(const TemporaryFolder& folder, const Cube& cube, bool big_endian) {
  const auto [width, height, channels, format, layout] = cube.geometry;
  std::string bytes = cube.bytes();
  for (size_t index = 0; big_endian && index < bytes.size(); index += 2)
    std::swap(bytes[index], bytes[index + 1]);
  folder.write("cube.raw", "offset" + bytes);
  std::string header = "ENVI\nsamples = " + std::to_string(width) +
                       "\nlines = " + std::to_string(height) +
                       "\nbands = " + std::to_string(channels) +
                       "\ndata type = 12\nheader offset = 6\ninterleave = " +
                       std::array{"bip", "bil", "bsq"}.at(static_cast<size_t>(layout)) +
                       "\nbyte order = " + (big_endian ? "1" : "0") + "\nwavelength = {400";
  for (uint64_t band = 1; band < channels; ++band) header += ", " + std::to_string(400 + 10 * band);
  return folder.write("cube.hdr", header + "}\n");
}

Cube random_cube(uint64_t width, uint64_t height, uint64_t bands, Layout layout) {
  return Cube::from_bytes({width, height, bands, Format::kUint16, layout},
                          pattern(width * height * bands * 2, 1));
}

uint64_t bytes_read_so_far() {
  std::ifstream counts("/proc/self/io");
  std::string key;
  uint64_t count = 0;
  counts >> key >> count;
  return count;
}

}  // namespace

TEST_CASE("kernels load chosen bands and lines from every layout and byte order") {
  const std::vector<std::vector<uint64_t>> choices{
      {0, 1, 2, 3, 4, 5, 6}, {4}, {2, 3, 4}, {0, 3, 6}, {6, 0, 1, 1}};
  for (const Layout layout : kLayouts) {
    for (const bool big_endian : {false, true}) {
      const Cube cube = random_cube(37, 9, 7, layout);
      const TemporaryFolder folder;
      const std::string path = write_cube(folder, cube, big_endian);
      for (const auto& bands : choices) {
        const cc::Buffer part =
            cc::Measurement::load(path, device(), {.bands = {bands}, .first_line = 2, .lines = 4})
                .image();
        Numbers expected;
        for (uint64_t pixel = uint64_t{2} * 37; pixel < uint64_t{6} * 37; ++pixel) {
          for (const uint64_t band : bands) expected.push_back(cube.values[pixel * 7 + band]);
        }
        CHECK((Cube::of(part).values == expected));
        CHECK(part.description().wavelengths.back() == 400 + 10 * bands.back());
      }
    }
  }
}

TEST_CASE("a load reads little more than the chosen bands and lines") {
  SKIP_UNLESS(bytes_read_so_far() > 0, "this kernel does not count what a process reads");
  for (const Layout layout : kLayouts) {
    const TemporaryFolder folder;
    const std::string path = write_cube(folder, random_cube(200, 100, 40, layout), false);
    const cc::LoadOptions options{.bands = {.wavelengths = {460, 550, 640}}, .first_line = 50};
    cc::Measurement::load(path, device(), options);  // starts the driver, which reads files too
    const uint64_t before = bytes_read_so_far();
    const uint64_t size = cc::Measurement::load(path, device(), options).image().size();
    CHECK(size == 200 * 50 * 3 * 2);
    CHECK(bytes_read_so_far() - before < (layout == Layout::kBip ? size / 3 * 40 : size) + 10000);
  }
}

TEST_CASE("a choice outside the file is refused with the file's name") {
  const TemporaryFolder folder;
  const std::string path = write_cube(folder, random_cube(3, 4, 5, Layout::kBsq), false);
  const std::string message =
      refusal_of([&] { cc::Measurement::load(path, device(), {.first_line = 4}); });
  CHECK_MESSAGE((has(message, "cube.hdr") && has(message, "has lines 0 to 3")), message);
}

TEST_CASE("a float16 image is saved, and handed to the vendor's getter, as float32") {
  const Cube cube{{2, 1, 2, Format::kFloat16}, {0.5, -2, 65504, 0x1p-24}};
  const auto measurement = cc::Measurement::create();
  measurement.put("cube", cube.image());
  const TemporaryFolder folder;
  measurement.save(folder / "half.hdr");
  for (const Cube& seen : {Cube::of(cc::Measurement::load(folder / "half.hdr", device()).image()),
                           Cube::of(cc::get_imbuffer(measurement.get()).buffer)}) {
    CHECK(seen.geometry.format == Format::kFloat32);
    CHECK(seen.values == cube.values);
  }
}
