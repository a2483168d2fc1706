#include <numeric>
#include <type_traits>
#include <vector>

#include "thrown.hpp"

namespace {

static_assert(!std::is_constructible_v<cc::View<float>, cc::Buffer>, "it would dangle");
static_assert(cc::format_of<const double>() == cc::Format::kFloat64);
static_assert(!cc::format_of<int64_t>());

// 4 x 3 pixels of 2 channels, each element holding its own position.
cc::Buffer numbered_image(int device, cc::Layout layout) {
  std::vector<int16_t> values(24);
  std::iota(values.begin(), values.end(), int16_t{0});
  return cc::allocate_image(device, {{4, 3, 2, cc::Format::kInt16, layout}}, values.data());
}

template <class T>
void check_element_type(int format, const std::string& name) {
  const cc::Buffer image =
      cc::allocate_image(test::device(), {{3, 1, 1, static_cast<cc::Format>(format)}});
  CHECK_EQ(image.size(), 3 * sizeof(T));
  CHECK_EQ(cc::View<T>(image).size(), 3);
  CHECK_EQ(cc::format_name(image.geometry().format), name);
}

}  // namespace

TEST_CASE("C++: a description comes back as it was given") {
  const cc::Description given{{4, 3, 2, cc::Format::kFloat32, cc::Layout::kBsq},
                              {450.25, 800.5},
                              {{"Sensor Type", "X20"}, {"fwhm", "{4, 5}"}},
                              "gain = 2\n"};
  const cc::Buffer memory = cc::allocate(test::device(), 96);
  const cc::Buffer image = memory.as_image(given);
  CHECK_EQ(image.data(), memory.data());
  CHECK(image.info().is_image);

  const auto [geometry, wavelengths, metadata, comments] = image.description();
  CHECK_EQ(geometry.width, 4);
  CHECK_EQ(geometry.height, 3);
  CHECK_EQ(geometry.channels, 2);
  CHECK(geometry.format == cc::Format::kFloat32);
  CHECK(geometry.layout == cc::Layout::kBsq);
  CHECK(wavelengths == given.wavelengths);
  CHECK(metadata == decltype(metadata){{"sensor type", "X20"}, {"fwhm", "{4, 5}"}});
  CHECK_EQ(comments, given.comments);
  CHECK(image.metadata("FWHM") == "{4, 5}");
  CHECK_FALSE(image.metadata("gain"));
  CHECK_THROWS_AS(memory.description(), cc::Error);
  CHECK_THROWN(cc::Buffer().metadata("gain"), kHandle, "");
}

TEST_CASE("C++: too few wavelengths or a NUL in a text never reach C") {
  const std::string with_nul("a\0b", 3);
  CHECK_THROWN(cc::allocate_image(test::device(), {{1, 1, 3}, {450, 550}}), kArgument,
               "2 wavelengths for 3 channels");
  CHECK_THROWN(cc::allocate_image(test::device(), {{1, 1, 1}, {}, {{"key", with_nul}}}), kArgument,
               "NUL");
  CHECK_THROWN(cc::Measurement::load(with_nul, test::device()), kArgument, "NUL");
}

TEST_CASE("C++: every format has its element type and name") {
  check_element_type<uint8_t>(CUVIS_CUDA_FORMAT_UINT8, "uint8");
  check_element_type<uint16_t>(CUVIS_CUDA_FORMAT_UINT16, "uint16");
  check_element_type<uint32_t>(CUVIS_CUDA_FORMAT_UINT32, "uint32");
  check_element_type<int16_t>(CUVIS_CUDA_FORMAT_INT16, "int16");
  check_element_type<int32_t>(CUVIS_CUDA_FORMAT_INT32, "int32");
  check_element_type<float>(CUVIS_CUDA_FORMAT_FLOAT32, "float32");
  check_element_type<double>(CUVIS_CUDA_FORMAT_FLOAT64, "float64");
}

TEST_CASE("C++: a view finds a pixel's channel in each layout") {
  for (const auto& [layout, position] :
       {std::pair{cc::Layout::kBip, 13}, {cc::Layout::kBil, 14}, {cc::Layout::kBsq, 18}}) {
    const cc::Buffer image = numbered_image(cc::kHostDevice, layout);
    const cc::View<int16_t> view(image);
    CHECK_EQ(view.width(), 4);
    CHECK_EQ(view.height(), 3);
    CHECK_EQ(view.channels(), 2);
    CHECK(view.layout() == layout);
    CHECK_EQ(view.at(2, 1, 1), position);
    CHECK_EQ(std::accumulate(view.begin(), view.end(), 0), 23 * 24 / 2);
    view.at(3, 2, 1) = -1;
    CHECK_EQ(cc::download<int16_t>(image).back(), -1);
    CHECK_THROWN(view.at(4, 0, 0), kArgument, "(4, 0, 0) is outside 4 x 3 x 2");
    CHECK_THROWN(view.at(0, 3, 0), kArgument, "outside");
    CHECK_THROWN(view.at(0, 0, 2), kArgument, "outside");
  }
}

TEST_CASE("C++: a view refuses the wrong type, size or alignment") {
  const cc::Buffer image = numbered_image(test::device(), cc::Layout::kBip);
  CHECK_THROWN(cc::View<uint16_t>(image), kArgument, "holds int16, not uint16");
  CHECK_EQ(cc::View<std::byte>(image).size(), 48);

  const cc::Buffer ragged = image.slice(0, 6);
  const cc::Buffer shifted = image.slice(2, 8);
  CHECK_THROWN(cc::View<float>(ragged), kArgument, "6 bytes");
  CHECK_THROWN(cc::View<float>(shifted), kArgument, "aligned to 4");
  CHECK_EQ(cc::View<int16_t>(shifted).width(), 4);
}

TEST_CASE("C++: a view of GPU memory gives its pointer and not its elements") {
  NEEDS_CUDA();
  const cc::Buffer image = numbered_image(0, cc::Layout::kBil);
  const cc::View<const int16_t> view(image);
  CHECK_EQ(view.device(), 0);
  CHECK(view.data() == image.data());
  CHECK_EQ(view.index(2, 1, 1), 14);
  CHECK_THROWN(view.at(0, 0, 0), kArgument, "GPU 0");
  CHECK_THROWN(view.begin(), kArgument, "GPU 0");
}
