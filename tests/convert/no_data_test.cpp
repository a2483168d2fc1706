#include <cfloat>
#include <cmath>
#include <sstream>

#include "cubes.hpp"

using namespace test;

namespace {

constexpr const char* kKey = "data ignore value";

cc::Buffer marked(const Cube& cube, const std::string& no_data) {
  return cube.image().as_image({cube.geometry, {}, {{kKey, no_data}}});
}

// "1 nan 3 / nan": the values, and then the key.
std::string outcome(const cc::Buffer& source, const cc::ConversionOptions& options) {
  const cc::Buffer result = cc::convert(source, options);
  std::ostringstream spelled;
  spelled.precision(10);
  for (const double value : Cube::of(result).values) {
    spelled << (std::isnan(value) ? std::abs(value) : value) << ' ';
  }
  return spelled.str() + "/ " + key_of(result.description(), kKey);
}

}  // namespace

TEST_CASE("no-data becomes NaN in a float result whose values change") {
  const auto source = marked(spectrum({-9999, 5000, -2500}, Format::kInt16), "-9999");
  const auto white = spectrum({10000, 10000, 0}, Format::kUint16).image();
  CHECK(outcome(source, {.scale = {1e-4}}) == "nan 0.5 -0.25 / nan");
  CHECK(outcome(source, {.format = Format::kFloat64, .minimum = 0}) == "nan 5000 0 / nan");
  CHECK(outcome(source, {.white = &white}) == "nan 0.5 0 / nan");
  CHECK(outcome(source, {.dark = &white}) == "nan -5000 -2500 / nan");
  CHECK(outcome(source, {.format = Format::kFloat16}) == "nan 5000 -2500 / nan");
}

TEST_CASE("no-data becomes a value that no valid element takes in an integer result") {
  const auto source = marked(spectrum({-9999, 300, -32768}, Format::kInt16), "-9999");
  CHECK(outcome(source, {.format = Format::kUint8}) == "255 254 0 / 255");
  CHECK(outcome(source, {.format = Format::kUint16}) == "65535 300 0 / 65535");
  CHECK(outcome(source, {.maximum = 32767}) == "-32768 300 -32767 / -32768");
  CHECK(outcome(source, {.format = Format::kUint32, .scale = {1e9}}) ==
        "4294967295 4294967294 0 / 4294967295");
  CHECK(outcome(source, {.format = Format::kInt32, .scale = {1e6}}) ==
        "-2147483648 300000000 -2147483647 / -2147483648");
}

TEST_CASE("no-data takes an end of the range that the clamp leaves free") {
  const auto source = marked(spectrum({-9999, 300, -32768}, Format::kInt16), "-9999");
  CHECK(outcome(source, {.minimum = 0}) == "-32768 300 0 / -32768");
  CHECK(outcome(source, {.maximum = 0}) == "32767 0 -32768 / 32767");
  CHECK(outcome(source, {.format = Format::kUint8, .minimum = 1}) == "0 255 1 / 0");
}

TEST_CASE("no-data and its key stay where values are copied or widened exactly") {
  const auto source = marked(spectrum({-9999, 7}, Format::kInt16), "-9999.0");
  for (const Format format : {Format::kInt16, Format::kInt32, Format::kFloat32, Format::kFloat64}) {
    CHECK(outcome(source, {.format = format, .layout = Layout::kBsq}) == "-9999 7 / -9999.0");
  }
}

TEST_CASE("a no-data value is compared as the format holds it, and widened with the values") {
  const auto rough = marked(spectrum({-9999.9F, 2}), "-9999.9");
  CHECK(outcome(rough, {.format = Format::kFloat64, .scale = {2}}) == "nan 4 / nan");
  CHECK(outcome(rough, {.format = Format::kFloat64}) == "-9999.900391 2 / -9999.900390625");
  const auto half = marked(spectrum({-10000, 2}, Format::kFloat16), "-9999");
  CHECK(outcome(half, {.format = Format::kFloat32}) == "-10000 2 / -10000");
  for (const char* least : {"-3.40282e+38", "-3.4028235E38", "{-3.4028234663852886e+038}"}) {
    CHECK(outcome(marked(spectrum({-FLT_MAX, 2}), least), {.scale = {2}}) == "nan 4 / nan");
  }
}

TEST_CASE("a no-data value that no element can have marks nothing") {
  for (const char* value : {"-1", "0.5", "nan", "none", ""}) {
    CHECK(outcome(marked(spectrum({0, 255}, Format::kUint8), value), {.maximum = 255}) ==
          "0 255 / ");
  }
}

TEST_CASE("a list is a no-data value only if it repeats one number") {
  CHECK(outcome(marked(spectrum({7, 1}), "{7, 7.0}"), {.scale = {2}}) == "nan 2 / nan");
  CHECK_SAYS(refusal_of([] { outcome(marked(spectrum({7, 1}), "{7, 1}"), {.scale = {2}}); }),
             "\"{7, 1}\", which is more than one number");
}

TEST_CASE("NaN is no-data in an image that has the key") {
  const auto dead = spectrum({0, 4, 4}).image();
  for (const char* value : {"NaN", "-1"}) {
    const auto source = marked(spectrum({NAN, NAN, 2}), value);
    CHECK(outcome(source, {.format = Format::kUint8}) == "255 255 2 / 255");
    CHECK(outcome(source, {.white = &dead}) == "nan nan 0.5 / nan");
  }
}

TEST_CASE("no-data in a reference is no-data in the result") {
  const auto source = spectrum({6, 6, 6}, Format::kUint16).image();
  for (const Format format : {Format::kUint16, Format::kFloat32}) {
    const auto dark = marked(spectrum({9, 2, 2}, format), "9");
    const auto white = marked(spectrum({10, 10, 0}, format), "0");
    CHECK(outcome(source, {.dark = &dark}) == "nan 4 4 / nan");
    CHECK(outcome(source, {.format = Format::kUint16, .dark = &dark, .white = &white}) ==
          "65535 5000 65535 / 65535");
  }
}

TEST_CASE("the mean of a reference's lines leaves out no-data and NaN") {
  const auto source = spectrum({10, 10, 10}).image();
  const auto dark = marked({{1, 2, 3, Format::kUint16}, {3, 3, 2, 8, 3, 4}}, "3");
  CHECK(outcome(source, {.dark = &dark}) == "2 nan 7 / nan");
  const auto white = Cube{{1, 2, 3, Format::kFloat32}, {NAN, 10, 10, 20, 30, 10}}.image();
  CHECK(outcome(source, {.white = &white}) == "0.5 0.5 1 / ");
}

TEST_CASE("each run takes the no-data value of its own source") {
  const Cube cube = spectrum({0, 1, 255}, Format::kUint8);
  const cc::Conversion conversion(device(), {cube.geometry, {}, {{kKey, "0"}}},
                                  {.format = Format::kUint8, .scale = {2}});
  const auto values_for = [&](const cc::Buffer& source) {
    return Cube::of(conversion.run(source)).values;
  };
  CHECK(values_for(marked(cube, "1")) == Numbers{0, 255, 254});
  CHECK(values_for(cube.image()) == Numbers{0, 2, 255});
  CHECK(key_of(conversion.run(cube.image()).description(), kKey).empty());
  CHECK(values_for(cube.image().slice(0, 3)) == Numbers{255, 2, 254});

  // This target says that 255 is no-data, so no valid element may have it.
  const auto target = cc::allocate_image(device(), conversion.description());
  conversion.run_into(cube.image(), target);
  CHECK(Cube::of(target).values == Numbers{0, 2, 254});
}
