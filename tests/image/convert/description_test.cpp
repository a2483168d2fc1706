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

TEST_CASE("header keys follow the crop, and go where the values change") {
  Keys keys = keys_of({.format = Format::kFloat32, .crop = {.x = 2, .y = 3}});
  CHECK(keys["map info"] == "{UTM, -0.5, -2, 570000, 5360000, 2, 2, 32, North}");
  CHECK(keys["y start"] == "14");
  CHECK(keys["data ignore value"] == "0");
  CHECK_FALSE(keys.contains("geo points"));
  for (const Format wider : {Format::kUint32, Format::kInt32, Format::kFloat64})
    CHECK(keys_of({.format = wider}).contains("data ignore value"));
  for (const Format as_wide : {Format::kInt16, Format::kFloat16})
    CHECK_FALSE(keys_of({.format = as_wide}).contains("data ignore value"));
  CHECK_FALSE(keys_of({.offset = {1}}).contains("data ignore value"));
  CHECK_FALSE(keys_of({.format = Format::kUint8}).contains("data ignore value"));
}
