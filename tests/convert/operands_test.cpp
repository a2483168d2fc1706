#include <algorithm>

#include "cubes.hpp"

using namespace test;

namespace {

using Entries = decltype(cc::Description::metadata);

const cc::Geometry kPixel{1, 1, 3, Format::kInt16};
const Numbers kVisible{400, 700, 1000};
const Numbers kInfrared{900, 1300, 1700};

cc::Buffer pixel(const Numbers& wavelengths, const Entries& keys = {}, Numbers values = {1, 2, 3}) {
  return Cube{kPixel, std::move(values)}.image().as_image({kPixel, wavelengths, keys});
}

std::string calibrating(const Cube& dark, const Cube& white) {
  const auto dark_image = dark.image();
  const auto white_image = white.image();
  return refusal_of([&] {
    cc::Conversion(device(), {white.geometry}, {.dark = &dark_image, .white = &white_image});
  });
}

}  // namespace

TEST_CASE("a result has the keys, comments and wavelengths of the source that it was run on") {
  const cc::Geometry scene{2, 1, 3, Format::kUint8};
  const cc::Description first{scene,
                              kVisible,
                              {{"map info", "{UTM, 1, 1, 100, 200, 5, 5}"},
                               {"acquisition time", "noon"},
                               {"fwhm", "{1, 2, 3}"}},
                              "gain 1\n"};
  const cc::Description second{
      scene, {401, 701, 1001}, {{"map info", "{UTM, 1, 1, 700, 800, 5, 5}"}}, "gain 2\n"};
  const cc::Conversion conversion(device(), first, {.crop = {.x = 1}, .bands = {{2}}});
  const auto result_for = [&](const cc::Description& source) {
    return conversion.run(cc::allocate_image(device(), source)).description();
  };
  for (int round = 0; round < 2; ++round) {
    const cc::Description result = result_for(second);
    CHECK(result.metadata == Entries{{"map info", "{UTM, 0, 1, 700, 800, 5, 5}"}});
    CHECK(result.wavelengths == Numbers{1001});
    CHECK(result.comments == "gain 2\n");
    CHECK(result_for(first).metadata == conversion.description().metadata);
  }
  CHECK(result_for({scene}).metadata.empty());
  CHECK(result_for({scene}).wavelengths == Numbers{1000});

  const cc::Description of_plain = conversion.run(cc::allocate(device(), 6)).description();
  CHECK(of_plain.metadata == Entries{{"fwhm", "{3}"}});
  CHECK(of_plain.wavelengths == Numbers{1000});
  CHECK(of_plain.comments.empty());
}

TEST_CASE("a source with other wavelengths than planned is refused with both") {
  const auto running = [](const Numbers& planned, const Numbers& given) {
    return refusal_of([&] { cc::Conversion(device(), {kPixel, planned}, {}).run(pixel(given)); });
  };
  CHECK_SAYS(running(kVisible, kInfrared),
             "the source has 3 bands from 900 to 1700 nm, and the planned source has 3 bands from "
             "400 to 1000 nm");
  CHECK(running({400.1, 401.1, 402.1}, {400.6, 400.6, 402.1}) == "");
  CHECK_SAYS(running({400, 401, 402}, {400, 401.6, 402}), "at 401.6 nm instead of 401 nm");
  CHECK(running({400, 500, 410}, {402.5, 520, 410}) == "");
  CHECK_SAYS(running({400, 500, 410}, {403, 500, 410}), "at 403 nm");
  CHECK(running({400, 400, 500}, {410, 400, 500}) == "");
  CHECK(running({}, kInfrared) == "");
}

TEST_CASE("a reference with other wavelengths is refused with both") {
  const auto infrared = pixel(kInfrared, {}, {9, 9, 9});
  const auto visible = pixel(kVisible);
  const auto converting = [](const cc::Buffer& source, const cc::ConversionOptions& options) {
    return refusal_of([&] { cc::convert(source, options); });
  };
  CHECK_SAYS(converting(visible, {.white = &infrared}),
             "the white reference has 3 bands from 900 to 1700 nm, and the scene has 3 bands from "
             "400 to 1000 nm");
  CHECK_SAYS(converting(visible, {.dark = &infrared}), "the dark reference has 3 bands from 900");
  CHECK_SAYS(converting(pixel({}), {.dark = &visible, .white = &infrared}),
             "and the dark reference has 3 bands from 400");
  const cc::Conversion for_any(device(), {kPixel}, {.white = &infrared});
  CHECK(refusal_of([&] { for_any.run(pixel({})); }) == "");
  CHECK_SAYS(refusal_of([&] { for_any.run(visible); }), "the white reference has 3 bands from 900");
}

TEST_CASE("a white that exceeds dark almost nowhere is refused") {
  const cc::Geometry scene{100, 400, 2, Format::kUint16};
  const auto with = [&](double usual, double rare, size_t first_rare, size_t rare_count) {
    Cube cube{scene, Numbers(80'000, usual)};
    std::fill_n(cube.values.begin() + static_cast<ptrdiff_t>(first_rare), rare_count, rare);
    return cube;
  };
  const Cube dark = with(100, 100, 0, 0);
  CHECK_SAYS(calibrating(with(4000, 0, 40'000, 3000), dark),
             "exceeds the dark reference in only 3,000 of 80,000 values");
  CHECK_SAYS(calibrating(with(4000, 0, 0, 0), dark), "swapped");
  CHECK_SAYS(calibrating(dark, dark), "in only 0 of 80,000");
  // A small white target, at the top of a masked image.
  CHECK(calibrating(dark, with(100, 4000, 0, 2000)) == "");
  CHECK(calibrating(dark, with(90, 4000, 0, 16'000)) == "");
  const auto black = with(0, 0, 0, 0).image();
  CHECK_SAYS(refusal_of([&] { cc::convert(black, {.white = &black}); }), "exceeds 0 in only 0");
}

TEST_CASE("reflectance in an integer format is scaled, and the key says what stands for 100%") {
  const auto white = pixel({}, {}, {4, 4, 4});
  const auto source = pixel({}, {{"reflectance scale factor", "10000"}});
  const auto check = [&](const cc::ConversionOptions& options, const Numbers& values,
                         const std::string& factor) {
    const cc::Buffer result = cc::convert(source, options);
    CHECK(Cube::of(result).values == values);
    CHECK(key_of(result.description(), "reflectance scale factor") == factor);
  };
  check({.format = Format::kUint16, .white = &white}, {2500, 5000, 7500}, "10000");
  check({.format = Format::kUint8, .white = &white}, {25, 50, 75}, "100");
  check({.format = Format::kInt32, .white = &white, .scale = {40}}, {10, 20, 30}, "40");
  check({.white = &white}, {0.25, 0.5, 0.75}, "1");
  check({.scale = {0.5}}, {0.5, 1, 1.5}, "5000");
  check({.maximum = 2}, {1, 2, 2}, "10000");
  check({.scale = {1, 2, 3}}, {1, 4, 9}, "");
  check({.offset = {1}}, {2, 3, 4}, "");
  check({.dark = &white}, {-3, -2, -1}, "");
  CHECK_SAYS(refusal_of([&] {
               cc::convert(source, {.format = Format::kUint16, .white = &white, .maximum = 1});
             }),
             "in uint16 100% is 10000");
}

TEST_CASE("a target whose description is untrue of the result is refused, and not written") {
  const Entries own{{"data ignore value", "-9999"}, {"reflectance scale factor", "10000"}};
  const auto source = pixel(kVisible, own);
  const auto writing = [&](const cc::Buffer& target, const cc::ConversionOptions& options = {}) {
    const cc::Conversion conversion(device(), source.description(), options);
    std::string refusal = refusal_of([&] { conversion.run_into(source, target); });
    CHECK((Cube::of(target).values == Numbers{0, 0, 0}) == !refusal.empty());
    return refusal;
  };
  const auto target = [](const Numbers& wavelengths, const Entries& keys) {
    return pixel(wavelengths, keys, {0, 0, 0});
  };
  CHECK(writing(target({}, {{"data ignore value", "-9999.0"}})) == "");
  CHECK_SAYS(writing(target(kInfrared, own)), "and the target has 3 bands from 900 to 1700 nm");
  CHECK_SAYS(writing(target({}, {})), "the result has \"-9999\", and the target has none");
  CHECK_SAYS(writing(target({}, {{"data ignore value", "0"}})), "and the target has \"0\"");
  const Entries marked{{"data ignore value", "-32768"}, {"reflectance scale factor", "1e4"}};
  CHECK(writing(target({}, marked), {.minimum = 0}) == "");
  CHECK_SAYS(
      writing(target({}, marked), {.format = Format::kInt16, .scale = {2}}),
      "reflectance scale factor differs: the result has \"20000\", and the target has \"1e4\"");
  CHECK_SAYS(writing(target({}, marked), {.format = Format::kInt16, .offset = {2}}),
             "the result has none");
  CHECK(writing(spectrum({0, 0, 0}).image(), {.scale = {2}}) == "");
}

TEST_CASE("a target that lies at another place than the result is refused") {
  const auto scene_at = [](const std::string& easting) {
    return pixel({}, {{"map info", "{UTM, 1, 1, " + easting + ", 200, 5, 5}"}});
  };
  const cc::Conversion conversion(device(), {kPixel}, {});
  const auto writing = [&](const cc::Buffer& target) {
    return refusal_of([&] { conversion.run_into(scene_at("100"), target); });
  };
  CHECK(writing(scene_at("100.0")) == "");
  CHECK(writing(pixel({})) == "");
  CHECK_SAYS(writing(scene_at("700")), "100, 200, 5, 5}\", and the target has \"{UTM, 1, 1, 700");
}

TEST_CASE("the progress callback hears a run on the host device, and can cancel it") {
  const Cube cube{{1000, 4000, 1, Format::kUint8}, Numbers(4'000'000, 1)};
  const auto source = cube.image(cc::kHostDevice);
  std::vector<uint64_t> heard;
  size_t patience = SIZE_MAX;
  const auto listen = [&](uint64_t done, uint64_t total) {
    CHECK(total == 8'000'000);
    heard.push_back(done);
    return heard.size() < patience;
  };
  const cc::Conversion conversion(cc::kHostDevice, {cube.geometry},
                                  {.format = Format::kUint16, .progress = listen});
  conversion.run(source);
  REQUIRE(heard.size() >= 2);
  CHECK((heard.front() == 0 && heard.back() == 8'000'000 && std::ranges::is_sorted(heard)));

  heard.clear();
  patience = 2;
  CHECK_SAYS(refusal_of([&] { conversion.run(source); }), "cancelled");
  CHECK(cuvis_cuda_last_error_kind() == CUVIS_CUDA_ERROR_CANCELLED);
  CHECK(heard.size() == 2);
}

TEST_CASE("what the progress callback throws ends the work on a reference") {
  const auto white = Cube{{1, 4, 3, Format::kUint8}, Numbers(12, 1)}.image();
  const auto give_up = [](uint64_t done, uint64_t /*total*/) {
    return done < 6 ? true : throw std::range_error("enough");
  };
  CHECK_THROWS_AS(cc::Conversion(device(), {kPixel}, {.white = &white, .progress = give_up}),
                  std::range_error);
}
