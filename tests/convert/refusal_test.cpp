#include <cmath>

#include "cubes.hpp"

using namespace test;

namespace {

const cc::Description kSource{{8, 6, 3, Format::kUint16}, {400, 405, 410}};

cc::Buffer blank(const cc::Geometry& geometry, int on_device = device()) {
  return cc::allocate_image(on_device, {geometry}, cc::Backend::kAuto);
}

std::string planning(const cc::ConversionOptions& options, const cc::Description& scene = kSource) {
  return refusal_of([&] { cc::Conversion(device(), scene, options); });
}

std::string running(const cc::Buffer& source, const cc::Buffer& target) {
  return refusal_of([&] {
    cc::Conversion(device(), kSource, {.layout = Layout::kBsq}).run_into(source, target);
  });
}

}  // namespace

TEST_CASE("a reference of another width or band count is refused with both shapes") {
  const cc::Buffer narrow = blank({7, 6, 3, Format::kUint16});
  const cc::Buffer short_of_bands = blank({8, 1, 2, Format::kFloat32});
  const cc::Buffer plain = cc::allocate(device(), 288);
  const cc::Buffer empty;
  CHECK_SAYS(planning({.dark = &narrow}),
             "dark reference is 7 x 6 x 3 uint16, and the scene 8 x 6 x 3");
  CHECK_SAYS(planning({.white = &short_of_bands}),
             "white reference is 8 x 1 x 2 float32, and the scene 8 x 6 x 3");
  CHECK_SAYS(planning({.white = &plain}), "a plain buffer");
  CHECK_SAYS(planning({.white = &empty}), "an empty buffer");
}

TEST_CASE("a band or crop out of range is refused with the range") {
  CHECK_SAYS(planning({.bands = {{0, 3}}}),
             "band 3 was asked for, and the image (8 x 6 x 3 uint16) has bands 0 to 2");
  CHECK_SAYS(planning({.crop = {.x = 8}}),
             "starts at column 8, and the image (8 x 6 x 3 uint16) has columns 0 to 7");
  CHECK_SAYS(planning({.crop = {.y = 2, .height = 5}}), "takes 5 lines from 2 on");
  CHECK_SAYS(planning({.crop = {.x = 1, .width = UINT64_MAX}}), "has columns 0 to 7");
}

TEST_CASE("a wavelength is refused where there are none, or far outside them") {
  CHECK(planning({.bands = {.wavelengths = {390, 420}}}) == "");
  CHECK_SAYS(planning({.bands = {.wavelengths = {421}}}),
             "421 nm was asked for, and the image's bands lie from 400 to 410 nm");
  CHECK_SAYS(planning({.bands = {.wavelengths = {NAN}}}), "nan nm");
  CHECK_SAYS(planning({.bands = {.range = {{401, 404}}}}),
             "no band lies from 401 to 404 nm; the image has 3 from 400 to 410 nm");
  CHECK_SAYS(planning({.bands = {.wavelengths = {400}}}, {kSource.geometry}), "has no wavelengths");
  CHECK_SAYS(planning({.bands = {{0}, {400}}}), "not by two");
}

TEST_CASE("numbers that do not fit the bands, or make no sense, are refused") {
  CHECK_SAYS(planning({.bands = {{0, 1}}, .scale = {1, 2, 3}}),
             "the scale has 3 numbers, and the result 2 bands");
  CHECK_SAYS(planning({.offset = {INFINITY}}), "not finite");
  CHECK_SAYS(planning({.minimum = 2, .maximum = 1}), "minimum 2 to the maximum 1");
  CHECK_SAYS(planning({.minimum = NAN}), "no value lies");
  CHECK_SAYS(planning({.format = static_cast<Format>(9)}), "9 is not a format");
}

TEST_CASE("options in C need their flags, counts and pointers") {
  const cuvis_cuda_image_description_t scene{sizeof scene, 8, 6, 3, CUVIS_CUDA_FORMAT_UINT16};
  const auto create = [&](cuvis_cuda_conversion_options_t options) {
    options.struct_size = sizeof options;
    return cuvis_cuda_conversion_create(device(), &scene, &options,
                                        Owner<cuvis_cuda_conversion_free>().out());
  };
  const uint64_t index = 0;
  const cuvis_cuda_bands_t no_list{.struct_size = sizeof no_list, .count = 2};
  const cuvis_cuda_bands_t too_many{sizeof too_many, &index, nullptr, UINT64_MAX};
  CHECK_FAILS(create({.flags = 8}), ARGUMENT, "unknown");
  CHECK_FAILS(create({.layout = CUVIS_CUDA_LAYOUT_BSQ}), ARGUMENT, "LAYOUT_SET");
  CHECK_FAILS(create({.maximum = 1}), ARGUMENT, "CLAMP");
  CHECK_FAILS(create({.scale_count = 1}), ARGUMENT, "scale is NULL");
  CHECK_FAILS(create({.bands = &no_list}), ARGUMENT, "no list");
  CHECK_FAILS(create({.bands = &too_many}), LIMIT, "at most");
  CHECK_FAILS(create({.backend = 77}), ARGUMENT, "77");
  REQUIRE_OK(cuvis_cuda_conversion_create(device(), &scene, nullptr,
                                          Owner<cuvis_cuda_conversion_free>().out()));
}

TEST_CASE("a source or target of another shape, size or device is refused with both") {
  const cc::Buffer source = blank(kSource.geometry);
  const cc::Buffer target = cc::allocate(device(), 288);
  CHECK(running(source, target) == "");
  CHECK_SAYS(
      running(blank({6, 8, 3, Format::kUint16}), target),
      "source is 6 x 8 x 3 uint16 bip, and the conversion was planned for 8 x 6 x 3 uint16 bip");
  CHECK_SAYS(
      running(source, blank(kSource.geometry)),
      "target is 8 x 6 x 3 uint16 bip, and the conversion was planned for 8 x 6 x 3 uint16 bsq");
  CHECK_SAYS(running(source, cc::allocate(device(), 290)),
             "target holds 290 bytes, and the conversion was planned for 288");
  CHECK_SAYS(running(source, cc::allocate(device(), 290).slice(1, 288)), "not aligned");
  if (!on_host())
    CHECK_SAYS(running(blank(kSource.geometry, cc::kHostDevice), target),
               "and the conversion on device 0");
}

TEST_CASE("a target that overlaps the source or is read-only is refused") {
  const cc::Buffer memory = cc::allocate(device(), 576);
  CHECK(running(memory.slice(0, 288), memory.slice(288, 288)) == "");
  CHECK_SAYS(running(memory.slice(0, 288), memory.slice(286, 288)), "overlaps the source");
  const cc::Export exported(memory);
  const cc::Buffer mapped = cc::open_descriptor(exported.descriptor(), {.read_only = true});
  CHECK_SAYS(running(mapped.slice(2, 288), memory.slice(0, 288)), "overlaps the source");
  CHECK_SAYS(running(blank(kSource.geometry), mapped.slice(0, 288)), "read-only");
}
