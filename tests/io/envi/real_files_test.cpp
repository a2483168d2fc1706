#include <algorithm>
#include <cstring>
#include <sstream>

#include "cubes.hpp"
#include "support/process.hpp"

namespace test {
namespace {

std::string sha256(const std::string& bytes) {
  const TemporaryFolder folder;
  return run({"sha256sum", folder.write("bytes", bytes)}).out.substr(0, 64);
}

template <class Element>
std::string cast_to_float32(const std::string& bytes) {
  std::vector<Element> elements(bytes.size() / sizeof(Element));
  std::memcpy(elements.data(), bytes.data(), bytes.size());
  const std::vector<float> floats(elements.begin(), elements.end());
  return {reinterpret_cast<const char*>(floats.data()), floats.size() * sizeof(float)};
}

std::string as_float32(const std::string& path) {
  cuvis_cuda_imbuffer_t image{};
  REQUIRE_OK(cuvis_measurement_get_data_image_cuda(load_measurement(path), "cube", &image));
  Mem owner;
  *owner.out() = image.handle;
  if (image.format == imbuffer_format_uint8) return cast_to_float32<uint8_t>(contents(owner));
  if (image.format == imbuffer_format_uint16) return cast_to_float32<uint16_t>(contents(owner));
  REQUIRE_EQ(image.format, imbuffer_format_float);
  return contents(owner);
}

std::vector<std::vector<std::string>> expected_rows() {
  std::istringstream table(read_file(real_files() + "/expected.tsv"));
  std::vector<std::vector<std::string>> rows;
  for (std::string line; std::getline(table, line);) {
    std::istringstream cells(line);
    rows.emplace_back();
    for (std::string cell; cells >> cell;) rows.back().push_back(cell);
  }
  REQUIRE_GT(rows.size(), 1);
  rows.erase(rows.begin());
  return rows;
}

std::string value_of(const Cube& cube, const std::string& key) {
  const auto entry = std::ranges::find(cube.keys, key, &Keys::value_type::first);
  return entry == cube.keys.end() ? "(absent)" : entry->second;
}

// Loads a real header whose data is not distributed, beside generated data of the given shape.
Cube load_with_generated_data(const std::string& name, Cube shape) {
  shape.bytes = pattern(shape.width * shape.height * shape.channels * 2, 7);
  const TemporaryFolder folder;
  folder.write("x", rearranged(shape, CUVIS_CUDA_LAYOUT_BIL));
  Cube cube = load(folder.write("x.hdr", read_file(real_files() + "/" + name)));
  shape.wavelengths = cube.wavelengths;
  shape.keys = cube.keys;
  CHECK_EQ(cube, shape);
  return cube;
}

TEST_CASE("real ENVI files give the cubes that GDAL and Spectral Python read") {
  NEEDS_REAL_FILES();
  for (const auto& row : expected_rows()) {
    const std::string path = real_files() + "/" + row.at(0);
    INFO(path);
    Warnings warnings;
    const Cube cube = load(path);
    CHECK_EQ(warnings.take(), "");
    CHECK_EQ(cube.width, std::stoull(row.at(1)));
    CHECK_EQ(cube.height, std::stoull(row.at(2)));
    CHECK_EQ(cube.channels, std::stoull(row.at(3)));
    CHECK_EQ(element_type(cube.format).name, row.at(4));
    CHECK_EQ(sha256(cube.bytes), row.at(5));
    CHECK_EQ(sha256(as_float32(path)), row.at(6));
    REQUIRE_EQ(cube.wavelengths.size(), std::stoull(row.at(7)));
    if (cube.wavelengths.empty()) continue;
    CHECK_EQ(cube.wavelengths.front(), std::stod(row.at(8)));
    CHECK_EQ(cube.wavelengths.back(), std::stod(row.at(9)));
  }
}

TEST_CASE("real ENVI files are the same after a save and a load") {
  NEEDS_REAL_FILES();
  const TemporaryFolder folder;
  for (const auto& row : expected_rows()) {
    INFO(row.at(0));
    const Cube cube = load(real_files() + "/" + row.at(0));
    REQUIRE_OK(save(cube, folder / "x.hdr"));
    CHECK_EQ(load(folder / "x.hdr"), cube);
  }
}

TEST_CASE("the keys of a real Specim header can be read") {
  NEEDS_REAL_FILES();
  const Cube cube = load(real_files() + "/napari-hippo/image.dat");
  CHECK_EQ(value_of(cube, "reflectance scale factor"), "65535.000000");
  CHECK_EQ(value_of(cube, "data ignore value"), "0");
  CHECK_EQ(value_of(cube, "default bands"), "{287,262,244}");
  CHECK(value_of(cube, "fwhm").starts_with("{\n 3.360000, 3.360000,"));
  CHECK_EQ(value_of(cube, "wavelength"), "(absent)");
  CHECK_EQ(value_of(cube, "samples"), "(absent)");
}

TEST_CASE("real Headwall and EMIT headers describe generated data") {
  NEEDS_REAL_FILES();
  Warnings warnings;
  const Cube headwall{.width = 1600, .height = 1, .channels = 978};
  const Cube dark = load_with_generated_data("plantcv/darkReference.hdr", headwall);
  REQUIRE_EQ(dark.wavelengths.size(), 978);
  CHECK_EQ(dark.wavelengths.front(), 379.027);
  CHECK_EQ(dark.wavelengths.back(), 1000.95);
  CHECK_EQ(load_with_generated_data("plantcv/darkReference_whiteReference.hdr", headwall), dark);

  const Cube emit = load_with_generated_data("emit/emit20220305t002601_subset_raw.hdr",
                                             {1280, 3, 328, CUVIS_CUDA_FORMAT_INT16});
  CHECK(emit.wavelengths.empty());
  CHECK_HOLDS(value_of(emit, "emit pge input files"), "\n constants_path=/");
  CHECK_EQ(value_of(emit, "emit acquisition daynight"), "Day");
  CHECK_EQ(warnings.take(), "");

  CHECK(load_with_generated_data("plantcv/darkReference2.hdr", headwall).wavelengths.empty());
  CHECK_HOLDS(warnings.take(), "35 wavelengths for 978 bands");
}

TEST_CASE("a real ESRI header is refused by name") {
  NEEDS_REAL_FILES();
  CHECK_FAILS(try_load(real_files() + "/plantcv/arcgis.hdr"), UNSUPPORTED, "arcgis.hdr", "ESRI");
}

}  // namespace
}  // namespace test
