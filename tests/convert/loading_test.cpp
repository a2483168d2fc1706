#include <cmath>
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

TEST_CASE("kernels load a file through a conversion as they convert the loaded cube") {
  const TemporaryFolder folder;
  const TemporaryFolder dark_folder;
  const TemporaryFolder white_folder;
  for (const Layout layout : kLayouts) {
    // The second white is as tall as the crop, and is averaged all the same.
    for (const uint64_t white_lines : {9U, 4U, 1U}) {
      CAPTURE(white_lines);
      const std::string path = write_cube(folder, random_cube(37, 9, 7, layout), true);
      Cube dark = random_cube(1, 3, 7, layout);
      for (double& value : dark.values) value = std::floor(value / 1000);
      const std::string dark_path = write_cube(dark_folder, dark, false);
      const Cube white = Cube::from_bytes({37, white_lines, 7, Format::kUint16, layout},
                                          pattern(37 * white_lines * 7 * 2, 2));
      const std::string white_path = write_cube(white_folder, white, false);
      const auto whole = [](const std::string& file) {
        return cc::Measurement::load(file, device()).image();
      };
      const cc::ConversionOptions part{
          .layout = Layout::kBsq, .crop = {5, 2, 20, 4}, .bands = {{6, 0, 1}}};
      const std::array references{whole(dark_path), whole(white_path)};
      cc::ConversionOptions in_memory = part;
      in_memory.dark = &references.front();
      in_memory.white = &references.back();
      const cc::Buffer expected = cc::convert(whole(path), in_memory);

      cc::ConversionOptions from_files = part;
      from_files.dark_path = dark_path;
      from_files.white_path = white_path;
      const cc::Conversion conversion(device(), cc::file_info(path).description, from_files);
      const cc::Buffer loaded = conversion.load(path);
      CHECK((Cube::of(loaded).values == Cube::of(expected).values));
      CHECK(loaded.description().wavelengths == Numbers{460, 400, 410});
      CHECK(conversion.describe_file(path).description.metadata == expected.description().metadata);
      const cc::Buffer target = cc::allocate_image(device(), conversion.description());
      conversion.load_into(path, target);
      CHECK((Cube::of(target).values == Cube::of(expected).values));
    }
  }
}

TEST_CASE("a conversion reads only its lines and bands of a file and of a full-size dark") {
  const TemporaryFolder folder;
  const Cube cube = random_cube(200, 200, 50, Layout::kBsq);
  const std::string path = write_cube(folder, cube, false);
  const cc::ConversionOptions part{.crop = {.y = 10, .height = 20}, .bands = {{3, 40}}};
  const cc::Description planned = cc::file_info(path).description;
  const cc::Buffer plain = cc::Conversion(device(), planned, part).load(path);
  CHECK(Cube::of(plain).at(7, 1, 1) == cube.at(7, 11, 40));

  cc::ConversionOptions less_itself = part;
  less_itself.dark_path = path;
  const uint64_t before = bytes_read_so_far();
  const cc::Buffer zeros = cc::Conversion(device(), planned, less_itself).load(path);
  CHECK(bytes_read_so_far() - before < cube.bytes().size() / 20);
  CHECK((Cube::of(zeros).values == Numbers(200 * 20 * 2, 0)));
}

TEST_CASE("a conversion refuses a file, a reference or a target that does not fit, and names it") {
  const TemporaryFolder folder;
  const TemporaryFolder other_folder;
  const std::string path = write_cube(folder, random_cube(5, 4, 3, Layout::kBil), false);
  const std::string other = write_cube(other_folder, random_cube(6, 4, 3, Layout::kBil), false);
  cc::Description planned = cc::file_info(path).description;
  const cc::Conversion conversion(device(), planned, {});
  CHECK_SAYS(refusal_of([&] { conversion.load(other); }), other + ": the cube is 6 x 4 x 3");
  CHECK_SAYS(refusal_of([&] { cc::Conversion(device(), planned, {.white_path = other}); }),
             "the white reference " + other + " is 6 x 4 x 3");
  const cc::Buffer image = conversion.load(path);
  CHECK_SAYS(
      refusal_of([&] { cc::Conversion(device(), planned, {.dark = &image, .dark_path = path}); }),
      "dark and dark_path are both set");

  planned.wavelengths = {900, 910, 920};
  CHECK_SAYS(refusal_of([&] { conversion.describe_file(path, &planned); }), "the target has");
  CHECK_SAYS(refusal_of([&] { cc::Conversion(device(), planned, {}).describe_file(path); }),
             path + ": the wavelengths differ");
}

TEST_CASE("a load through a conversion can be cancelled") {
  const TemporaryFolder folder;
  const std::string path = write_cube(folder, random_cube(5, 4, 3, Layout::kBil), false);
  bool goes_on = true;
  const cc::Conversion conversion(device(), cc::file_info(path).description,
                                  {.progress = [&](uint64_t, uint64_t) { return goes_on; }});
  goes_on = false;
  CHECK_SAYS(refusal_of([&] { conversion.load(path); }), "cancelled");
}
