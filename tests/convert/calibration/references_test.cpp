#include <cmath>
#include <random>
#include <thread>

#include "convert/cubes.hpp"
#include "support/driver.hpp"

using namespace test;

namespace {

using Keys = decltype(cc::Description::metadata);

cc::Buffer counts(const Numbers& values, const Keys& keys = {}, const std::string& comments = "") {
  const Cube cube = spectrum(values, Format::kUint16);
  return cube.image().as_image({cube.geometry, {}, keys, comments});
}

Numbers result_of(const cc::Conversion& conversion, const cc::Buffer& source) {
  return Cube::of(conversion.run(source)).values;
}

// A line, a spectrum or a whole cube that starts at `least`.
Cube random_reference(std::mt19937& random, cc::Geometry geometry, double least) {
  if (random() % 2 == 0) geometry.height = 1;
  if (geometry.height == 1 && random() % 2 == 0) geometry.width = 1;
  geometry.format = std::array{Format::kUint16, Format::kFloat32, Format::kInt32}[random() % 3];
  geometry.layout = kLayouts[random() % 3];
  Cube cube{geometry, Numbers(geometry.width * geometry.height * geometry.channels)};
  for (double& value : cube.values) value = least + static_cast<double>(random() % 500);
  return cube;
}

double broadcast_at(const Cube& cube, uint64_t x, uint64_t y, uint64_t band) {
  return cube.at(x % cube.geometry.width, y % cube.geometry.height, band);
}

}  // namespace

TEST_CASE("a calibration follows its formula for references of any size, format and layout") {
  std::mt19937 random(15);
  for (int round = 0; round < 24; ++round) {
    CAPTURE(round);
    const bool is_wide = round % 3 == 0;
    const cc::Geometry scene{5, 3, 4, Format::kUint16, kLayouts[random() % 3]};
    Cube raw{scene, Numbers(60)};
    for (double& value : raw.values) value = static_cast<double>(random() % 4096);
    const Cube dark = random_reference(random, scene, 100);
    const Cube white = random_reference(random, scene, 3000);
    const Cube white_dark = round % 4 == 0 ? dark : random_reference(random, scene, 50);
    const std::array images{dark.image(), white.image(), white_dark.image()};
    const Numbers reflectance{0.99, 0.5, 0.97, 0.2};
    const Cube result =
        Cube::of(cc::convert(raw.image(), {.format = is_wide ? Format::kFloat64 : Format::kFloat32,
                                           .layout = kLayouts[random() % 3],
                                           .crop = {1, 1},
                                           .bands = {{3, 0, 1}},
                                           .dark = images.data(),
                                           .white = &images[1],
                                           .white_dark = round % 4 == 0 ? nullptr : &images[2],
                                           .white_reflectance = reflectance,
                                           .exposure_ratio = {0.3}}));
    for (uint64_t index = 0; index < result.values.size(); ++index) {
      const uint64_t band = std::array<uint64_t, 3>{3, 0, 1}[index % 3];
      const auto at = [&](const Cube& cube) {
        return broadcast_at(cube, 1 + index / 3 % 4, 1 + index / 12, band);
      };
      const double expected =
          (at(raw) - at(dark)) / (at(white) - at(white_dark)) * reflectance[band] * 0.3;
      REQUIRE(std::abs(result.values[index] - expected) <=
              std::abs(expected) * (is_wide ? 1e-15 : 3e-7));
    }
  }
}

TEST_CASE("the white's dark decides where the white is bad, and its no-data stays no-data") {
  const auto dark = counts({50, 50, 50, 50});
  const auto white = counts({40, 90, 90, 90});
  const auto white_dark = counts({20, 90, 7, 10}, {{"data ignore value", "7"}});
  const auto result = cc::convert(counts({60, 60, 60, 70}),
                                  {.dark = &dark, .white = &white, .white_dark = &white_dark});
  const Numbers values = Cube::of(result).values;
  CHECK(values[0] == 0.5);
  CHECK(values[1] == 0);
  CHECK(std::isnan(values[2]));
  CHECK(values[3] == 0.25);
  CHECK(key_of(result.description(), "data ignore value") == "nan");
}

TEST_CASE("the terms of a white are refused without one, or if they cannot be meant") {
  const auto white = counts({9, 9, 9});
  const auto refusal = [&](const cc::ConversionOptions& options) {
    return refusal_of([&] { cc::convert(white, options); });
  };
  CHECK_SAYS(refusal({.white_dark = &white}), "a white's dark is given, but no white");
  CHECK_SAYS(refusal({.white_reflectance = {1}}), "reflectance is given, but no white");
  CHECK_SAYS(refusal({.exposure_ratio = {2}}), "ratio is given, but no white");
  CHECK_SAYS(refusal({.white = &white, .white_dark = &white}), "exceeds the white's dark");
  CHECK_SAYS(refusal({.white = &white, .white_reflectance = {99}}), "give 0.99 for 99%");
  CHECK_SAYS(refusal({.white = &white, .white_reflectance = {1, 1}}),
             "has 2 numbers, and the scene 3 bands");
  CHECK_SAYS(refusal({.white = &white, .exposure_ratio = {0}}), "not a finite number above 0");
  CHECK_SAYS(refusal({.white = &white, .exposure_ratio = {NAN}}), "not a finite number above 0");
  CHECK_SAYS(refusal({.white = &white, .white_reflectance = {1}, .white_reflectance_path = "x"}),
             "are both set");
  CHECK_SAYS(refusal({.saturation = -1}), "the saturation is -1");
}

TEST_CASE("other exposures are refused in each maker's spelling, with the ratio to give") {
  const auto refusal = [](const cc::Buffer& scene, const cc::Buffer& white) {
    return refusal_of([&] { cc::convert(scene, {.white = &white}); });
  };
  for (const std::string key : {"tint", "tint2", "shutter", "Exposure Time", "integration_time",
                                "integration time (ms)", "exposure_us"}) {
    CHECK_SAYS(refusal(counts({1}, {{key, "20"}}), counts({4}, {{key, "5.000"}})),
               "suggest is 0.25");
    CHECK(refusal(counts({1}, {{key, "20"}}), counts({4}, {{key, "20.001"}})).empty());
    CHECK(refusal(counts({1}), counts({4}, {{key, "5"}})).empty());
  }
  const auto hyspex = [](const std::string& time) {
    return counts({4}, {{"description", "{\nFrameperiod = 9\nIntegration time = " + time + "\n}"}});
  };
  CHECK_SAYS(refusal(hyspex("4000"), hyspex("8000")),
             "has Integration time = 8000, and the scene Integration time = 4000");
  CHECK_SAYS(
      refusal(counts({1}, {}, "Exposure (ms) = 7,5\n"), counts({4}, {}, "Exposure (ms) = 15\n")),
      "suggest is 2");
  CHECK(refusal(counts({1}, {{"exposure", "2 ms"}}), counts({4}, {{"tint (us)", "2000"}})).empty());
  CHECK_SAYS(refusal(counts({1}, {{"tint1", "18"}, {"tint2", "4"}}),
                     counts({4}, {{"tint1", "9"}, {"tint2", "6"}})),
             "0.5 for the bands of tint1, and 1.5 for those of tint2");
}

TEST_CASE("each source's exposure is checked, against the white or against the given ratio") {
  const auto lit_for = [](const char* time) { return counts({8}, {{"tint", time}}); };
  const auto white = lit_for("10");
  const cc::Conversion same(device(), white.description(), {.white = &white});
  CHECK_SAYS(refusal_of([&] { same.run(lit_for("20")); }), "suggest is 0.5");

  const cc::Conversion longer(device(), lit_for("20").description(),
                              {.white = &white, .exposure_ratio = {0.25}});
  CHECK(result_of(longer, lit_for("20")) == Numbers{0.25});
  CHECK(result_of(longer, lit_for("40")) == Numbers{0.25});
  CHECK_SAYS(refusal_of([&] { longer.run(lit_for("30")); }),
             "the source has tint = 30, and the exposure ratio was given for tint = 20");

  const auto other_white = lit_for("5");
  CHECK_SAYS(refusal_of([&] { longer.set_references({.white = &other_white}); }),
             "give the ratio again");
  longer.set_references({.white = &other_white, .exposure_ratio = {0.5}});
  CHECK(result_of(longer, lit_for("10")) == Numbers{0.5});
}

TEST_CASE("a replaced reference leaves the others, and a refused one leaves all") {
  const auto raw = counts({30, 50});
  const auto dark = counts({10, 10});
  const auto white = counts({50, 90});
  const cc::Conversion conversion(device(), raw.description(), {.dark = &dark, .white = &white});
  CHECK(result_of(conversion, raw) == Numbers{0.5, 0.5});

  const auto brighter = spectrum({90, 170}).image();
  conversion.set_references({.white = &brighter});
  CHECK(result_of(conversion, raw) == Numbers{0.25, 0.25});
  conversion.set_references({.white_reflectance = {0.5}});
  CHECK(result_of(conversion, raw) == Numbers{0.125, 0.125});
  const auto warmer = counts({26, 42});
  conversion.set_references({.dark = &warmer});
  CHECK(result_of(conversion, raw) == Numbers{0.03125, 0.03125});

  const auto narrow = counts({1});
  CHECK_SAYS(refusal_of([&] { conversion.set_references({.white = &narrow}); }), "2 bands");
  CHECK_SAYS(refusal_of([&] { conversion.set_references({.white = &dark}); }), "swapped");
  CHECK(result_of(conversion, raw) == Numbers{0.03125, 0.03125});
}

TEST_CASE("a replacement that would change what results mean is refused") {
  const auto raw = counts({30});
  const auto holed = counts({60}, {{"data ignore value", "0"}});
  const auto refusal = [&](const cc::ConversionOptions& first, const cc::ConversionOptions& next) {
    return refusal_of(
        [&] { cc::Conversion(device(), raw.description(), first).set_references(next); });
  };
  CHECK_SAYS(refusal({.dark = &raw}, {.white = &raw}), "planned without a white");
  CHECK_SAYS(refusal({}, {.dark = &raw}), "planned without a dark");
  CHECK_SAYS(refusal({.format = Format::kUint16, .white = &raw}, {.white = &holed}),
             "the uint16 result was planned without one");
}

TEST_CASE("a run that is still enqueued keeps the references that it was given") {
  NEEDS_CUDA();
  const auto raw = counts({8});
  const auto white = counts({16});
  const cc::Conversion conversion(device(), raw.description(), {.white = &white});
  conversion.run_flags(raw);
  HeldStream stream;
  std::vector<cc::Buffer> results;
  for (const double next : {32, 64, 128}) {
    results.push_back(conversion.run(raw, stream.get()));
    const auto replacement = counts({next});
    conversion.set_references({.white = &replacement});
  }
  stream.release();
  CHECK(Cube::of(results[0]).values == Numbers{0.5});
  CHECK(Cube::of(results[1]).values == Numbers{0.25});
  CHECK(Cube::of(results[2]).values == Numbers{0.125});
}

TEST_CASE("a run beside a replacement has the old references or the new, and never a mix") {
  const auto raw = counts({30});
  const std::array darks{counts({10}), counts({20})};
  const std::array whites{counts({50}), counts({60})};
  const cc::Conversion conversion(device(), raw.description(),
                                  {.dark = darks.data(), .white = whites.data()});
  const std::jthread replacer([&] {
    for (size_t round = 1; round < 40; ++round) {
      conversion.set_references({.dark = &darks[round % 2], .white = &whites[round % 2]});
    }
  });
  for (int round = 0; round < 100; ++round) {
    const double value = result_of(conversion, raw).front();
    REQUIRE((value == 0.5 || value == 0.25));
  }
}
