#include <cmath>
#include <random>

#include "convert/cubes.hpp"
#include "support/files.hpp"

using namespace test;

namespace {

Numbers flags_for(const cc::Buffer& source, const cc::ConversionOptions& options) {
  return Cube::of(cc::Conversion(device(), source.description(), options).run_flags(source)).values;
}

// A line of pixels with one band.
cc::Buffer pixels(const Numbers& values, Format format = Format::kUint16,
                  const decltype(cc::Description::metadata)& keys = {}) {
  const Cube cube{{values.size(), 1, 1, format}, values};
  return cube.image().as_image({cube.geometry, {}, keys});
}

// For a dark of 1, and a crop that reaches to the cube's end.
Numbers flags_in_crop(const Cube& raw, const cc::ConversionOptions& options) {
  Numbers expected;
  for (uint64_t y = options.crop.y; y < raw.geometry.height; ++y) {
    for (uint64_t x = options.crop.x; x < raw.geometry.width; ++x) {
      int flags = 0;
      for (const uint64_t band : options.bands.indices) {
        const double value = raw.at(x, y, band);
        flags |= (value == options.saturation ? 1 : 0) | (value == 0 ? 8 : 0);
      }
      expected.push_back(flags);
    }
  }
  return expected;
}

}  // namespace

TEST_CASE("each flag marks the pixels that it is meant for") {
  const auto raw =
      pixels({50, 4095, 50, 5, 50, 4000, 0}, Format::kUint16, {{"data ignore value", "0"}});
  const auto dark = pixels({10, 10, 10, 10, 10, 10, 10});
  const auto white = pixels({99, 4000, 4095, 99, 10, 20, 99});
  cc::ConversionOptions options{.dark = &dark, .white = &white, .saturation = 4095};
  CHECK(flags_for(raw, options) == Numbers{0, 1, 4, 8, 16, 0, 64});
  options.format = Format::kUint16;
  CHECK(flags_for(raw, options) == Numbers{0, 1, 4, 8 + 32, 16, 32, 64});
  options.minimum = 0;
  options.maximum = 20000;
  CHECK(flags_for(raw, options) == Numbers{0, 1, 4, 8, 16, 0, 64});
  // The white's own counts are what saturates, and its own dark is what it must exceed.
  const auto white_dark = pixels({99, 0, 0, 0, 5, 0, 0});
  options.white_dark = &white_dark;
  options.exposure_ratio = {0.5};
  CHECK(flags_for(raw, options) == Numbers{16, 1, 4, 8, 0, 0, 64});
}

TEST_CASE("saturation is by default the header's, or else the format's") {
  const Numbers values{254, 255, 1023, 65535};
  CHECK(flags_for(pixels(values), {}) == Numbers{0, 0, 0, 1});
  CHECK(flags_for(pixels(values, Format::kFloat32), {}) == Numbers{0, 0, 0, 0});
  CHECK(flags_for(pixels(values, Format::kUint16, {{"ceiling", "255"}}), {}) ==
        Numbers{0, 1, 1, 1});
  CHECK(flags_for(pixels(values, Format::kUint16, {{"bit depth", "10"}}), {}) ==
        Numbers{0, 0, 1, 1});
}

TEST_CASE("overflow starts at the first value that the format cannot hold") {
  const auto values = pixels({-0.75, -0.5, 255.25, 255.5, 65504, 65520}, Format::kFloat32);
  CHECK(flags_for(values, {.format = Format::kUint8}) == Numbers{32, 0, 0, 32, 32, 32});
  CHECK(flags_for(values, {.format = Format::kFloat16}) == Numbers{0, 0, 0, 0, 0, 32});
  const auto marked = pixels({254, 255, 7}, Format::kUint16, {{"data ignore value", "7"}});
  CHECK(flags_for(marked, {.format = Format::kUint8}) == Numbers{0, 32, 64});
}

TEST_CASE("kernels flag the picked bands of the crop in any layout, from an image or a file") {
  std::mt19937 random(5);
  const TemporaryFolder folder;
  for (const Layout layout : kLayouts) {
    for (const uint64_t bands : {2U, 7U, 70U}) {
      const Format format = bands == 7 ? Format::kInt32 : Format::kUint16;
      Cube raw{{37, 9, bands, format, layout}, Numbers(37 * 9 * bands)};
      for (double& value : raw.values) value = static_cast<double>(random() % (4 * bands));
      const auto dark = spectrum(Numbers(bands, 1)).image();
      cc::ConversionOptions options{.layout = kLayouts[random() % 3],
                                    .crop = {2, 1},
                                    .dark = &dark,
                                    .saturation = static_cast<double>(4 * bands - 1)};
      for (uint64_t band = bands - 1; band > 0; --band) options.bands.indices.push_back(band);
      const Numbers expected = flags_in_crop(raw, options);
      const cc::Conversion conversion(device(), {raw.geometry}, options);
      CHECK(Cube::of(conversion.run_flags(raw.image())).values == expected);
      const auto measurement = cc::Measurement::create();
      measurement.put("cube", raw.image());
      measurement.save(folder / "raw.hdr");
      CHECK(Cube::of(conversion.load_flags(folder / "raw.hdr")).values == expected);
    }
  }
}

TEST_CASE("the flags lie on the map where the result does") {
  const auto raw = pixels({1, 2}, Format::kUint16,
                          {{"map info", "{UTM, 1, 1, 100, 200, 5, 5}"}, {"fwhm", "{3}"}});
  const cc::Conversion conversion(device(), raw.description(), {.crop = {.x = 1}});
  const cc::Description flags = conversion.run_flags(raw).description();
  CHECK(flags.geometry.width == 1);
  CHECK(flags.geometry.format == Format::kUint16);
  CHECK(key_of(flags, "map info") == "{UTM, 0, 1, 100, 200, 5, 5}");
  CHECK(key_of(flags, "fwhm").empty());
}
