#include <cmath>
#include <map>

#include "cubes.hpp"

using namespace test;

namespace {

using Keys = std::map<std::string, std::string>;

const cc::Description kScene{{8, 6, 4, Format::kUint16},
                             {700, 400, 500, 600},
                             {{"sensor type", "FX10"},
                              {"fwhm", "{7, 4,\n 5, 6}"},
                              {"band names", "{far red, violet, sea green, orange}"},
                              {"bbl", "{1, 1}"},
                              {"default bands", "{4, 3, 2}"},
                              {"data ignore value", "0"},
                              {"z plot range", "{0, 4095}"},
                              {"y start", "11"},
                              {"geo points", "{1, 1, 48.4, 9.9}"},
                              {"map info", "{UTM, 1.5, 1, 570000, 5360000, 2, 2, 32, North}"}}};

cc::Description result_of(const cc::ConversionOptions& options) {
  return cc::Conversion(device(), kScene, options).description();
}

Keys keys_of(const cc::ConversionOptions& options) {
  const auto metadata = result_of(options).metadata;
  return {metadata.begin(), metadata.end()};
}

}  // namespace

TEST_CASE("bands are picked by index, by nearest wavelength or by range") {
  const auto picked = [](cc::Bands bands) {
    return result_of({.bands = std::move(bands)}).wavelengths;
  };
  CHECK(picked({}) == kScene.wavelengths);
  CHECK(picked({.indices = {3, 3, 0}}) == Numbers{600, 600, 700});
  CHECK(picked({.wavelengths = {651, 550, 300, 800, 500}}) == Numbers{700, 500, 400, 700, 500});
  CHECK(picked({.range = {{500, 700}}}) == Numbers{700, 500, 600});
  CHECK(picked({.range = {{550, INFINITY}}}) == Numbers{700, 600});
}

TEST_CASE("a result has the source's format and layout, or float32 where it has fractions") {
  CHECK(result_of({.maximum = 4095}).geometry.format == Format::kUint16);
  CHECK(result_of({.scale = {2}}).geometry.format == Format::kFloat32);
  const cc::Description planar{{8, 6, 4, Format::kUint8, Layout::kBil}};
  CHECK(cc::Conversion(device(), planar, {}).description().geometry.layout == Layout::kBil);
  const cc::Geometry cropped = result_of({.crop = {.x = 3, .y = 1, .height = 2}}).geometry;
  CHECK((cropped.width == 5 && cropped.height == 2 && cropped.channels == 4));
}

TEST_CASE("header keys follow the bands") {
  CHECK(result_of({.layout = Layout::kBsq}).metadata == kScene.metadata);
  Keys keys = keys_of({.bands = {{1, 2, 3}}});
  CHECK(keys["fwhm"] == "{4, 5, 6}");
  CHECK(keys["band names"] == "{violet, sea green, orange}");
  CHECK(keys["default bands"] == "{3, 2, 1}");
  CHECK(keys["sensor type"] == "FX10");
  CHECK_FALSE(keys.contains("bbl"));
  CHECK_FALSE(keys_of({.bands = {{0, 1}}}).contains("default bands"));
}

TEST_CASE("header keys follow the crop") {
  Keys keys = keys_of({.crop = {.x = 2, .y = 3}});
  CHECK(keys["map info"] == "{UTM, -0.5, -2, 570000, 5360000, 2, 2, 32, North}");
  CHECK(keys["y start"] == "14");
  CHECK(keys["geo points"] == "{-1, -2, 48.4, 9.9}");
}

TEST_CASE("a crop of a rotated map moves the place that is tied") {
  const auto map_after_crop = [](const std::string& map) {
    const cc::Description scene{{8, 2000, 1, Format::kUint8}, {}, {{"map_info", map}}};
    return key_of(cc::Conversion(device(), scene, {.crop = {2, 1000}}).description(), "map info");
  };
  CHECK(map_after_crop("{UTM, 1, 1, 500000, 4000000, 5, 4, 12, North, rotation=90}") ==
        "{UTM, 1, 1, 505000, 4000008, 5, 4, 12, North, rotation=90}");
  CHECK(map_after_crop("{UTM, 3, 2, 500000, 4000000, 5, 4, 12, North, rotation=180}") ==
        "{UTM, 3, 2, 500010, 4004000, 5, 4, 12, North, rotation=180}");
  CHECK(map_after_crop("{UTM, 1, 1, rotation=75}").empty());
}

TEST_CASE("keys about values stay only where the values do") {
  for (const Format wider : {Format::kUint32, Format::kInt32, Format::kFloat32, Format::kFloat64})
    CHECK(keys_of({.format = wider}).contains("z plot range"));
  for (const Format other : {Format::kInt16, Format::kFloat16, Format::kUint8})
    CHECK_FALSE(keys_of({.format = other}).contains("z plot range"));
  CHECK_FALSE(keys_of({.offset = {1}}).contains("z plot range"));
}

TEST_CASE("the sizes and strides of each layout lead to every element") {
  for (const Layout layout : kLayouts) {
    const cc::Geometry geometry{5, 4, 3, Format::kUint16, layout};
    const std::string bytes = pattern(120, 1);
    const cc::Sizes sizes = cc::sizes_of(geometry);
    CHECK(sizes.element == 2);
    CHECK(sizes.total == 120);
    uint16_t element = 0;
    bytes.copy(reinterpret_cast<char*>(&element), 2,
               3 * sizes.pixel_stride + 2 * sizes.line_stride + sizes.band_stride);
    CHECK(element == Cube::from_bytes(geometry, bytes).at(3, 2, 1));
  }
  for (const Format format : kFormats) {
    CHECK(cc::sizes_of({1, 1, 1, format}).element == facts_of(format).size);
  }
  CHECK_SAYS(refusal_of([] { cc::sizes_of({0, 1, 1}); }), "has no elements");
}

TEST_CASE("layouts have names, and an unknown format has none") {
  CHECK(std::string(cc::layout_name(Layout::kBil)) == "bil");
  const char* name = nullptr;
  CHECK_FAILS(cuvis_cuda_format_get_name(9, &name), ARGUMENT, "9 is not a format");
  CHECK_FAILS(cuvis_cuda_layout_get_name(0, nullptr), ARGUMENT, "o_pName");
}

TEST_CASE("a choice of bands resolves to the indices that a conversion picks") {
  using Indices = std::vector<uint64_t>;
  const cc::Description image{{1, 1, 4}, {700, 400, 500, 600}};
  CHECK(cc::band_indices(image, {}) == Indices{0, 1, 2, 3});
  CHECK(cc::band_indices(image, {.wavelengths = {690, 440, 440}}) == Indices{0, 1, 1});
  CHECK(cc::band_indices(image, {.range = {{500, 700}}}) == Indices{0, 2, 3});
  CHECK_SAYS(refusal_of([&] { cc::band_indices(image, {{4}}); }), "band 4 was asked for");

  const cuvis_cuda_image_description_t plain{sizeof plain, 1, 1, 4, CUVIS_CUDA_FORMAT_UINT8};
  Indices few(3, 99);
  uint64_t count = 0;
  REQUIRE_OK(cuvis_cuda_bands_resolve(&plain, nullptr, few.data(), 2, &count));
  CHECK(count == 4);
  CHECK(few == Indices{0, 1, 99});
}

TEST_CASE("a preview is thinned to its limits, and names its bands") {
  const cc::Buffer cube = Cube{{30, 10, 6}, Numbers(1800, 1)}.image();
  const cc::Preview picture = cc::preview(cube, 10);
  CHECK(picture.image.device() == cc::kHostDevice);
  CHECK(picture.bands == std::vector<uint64_t>{5, 3, 1});
  CHECK(picture.image.size() == 10 * 4 * 3);
  CHECK(cc::preview(cube, 0, 75).image.size() == 15 * 5 * 3);
  const cc::Preview grey = cc::preview(Cube{{3, 1, 1}, {10, 20, 110}}.image());
  CHECK(Cube::of(grey.image).values == Numbers{0, 26, 255});
}
