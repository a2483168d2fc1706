#include <sys/stat.h>

#include <cmath>
#include <filesystem>
#include <limits>

#include "cli/program.hpp"

namespace test {
namespace {

using Samples = std::vector<uint8_t>;

struct Image {
  uint64_t width = 1;
  uint64_t height = 1;
  uint64_t channels = 1;
  int format = CUVIS_CUDA_FORMAT_UINT8;
  int layout = CUVIS_CUDA_LAYOUT_BIP;
  std::vector<double> wavelengths;
  std::vector<cuvis_cuda_metadata_t> header;
};

Exported share(const Image& image, const void* elements) {
  const cuvis_cuda_image_description_t description{
      sizeof description,
      image.width,
      image.height,
      image.channels,
      image.format,
      image.layout,
      image.wavelengths.empty() ? nullptr : image.wavelengths.data(),
      image.header.data(),
      image.header.size()};
  Mem mem;
  REQUIRE_OK(cuvis_cuda_image_create(device(), &description, elements, 0, mem.out()));
  return Exported(mem);
}

template <class Element>
Png picture_of(const Image& image, const std::vector<Element>& elements) {
  const TemporaryFolder folder;
  output_of({"open", share(image, elements.data()).token, "--png", folder / "x.png"});
  return read_png(folder / "x.png");
}

template <class Element>
Samples grey_line(int format, const std::vector<Element>& elements, const char* ignored = "") {
  const Png png = picture_of(
      {.width = elements.size(), .format = format, .header = {{"data ignore value", ignored}}},
      elements);
  CHECK(png.is_grey);
  return png.samples;
}

std::string bands_shown(const Image& image) {
  const TemporaryFolder folder;
  const Exported exported = share(image, Samples(image.channels).data());
  return query(output_of({"open", exported.token, "--png", folder / "x.png", "--json"}),
               "d['picture']['bands']");
}

}  // namespace

TEST_CASE("a picture shows the same pixels in every layout") {
  // 2 x 2 pixels; red is the last band.
  const std::pair<int, Samples> cubes[] = {
      {CUVIS_CUDA_LAYOUT_BIP, {0, 10, 25, 5, 11, 24, 4, 15, 22, 3, 12, 20}},
      {CUVIS_CUDA_LAYOUT_BIL, {0, 5, 10, 11, 25, 24, 4, 3, 15, 12, 22, 20}},
      {CUVIS_CUDA_LAYOUT_BSQ, {0, 5, 4, 3, 10, 11, 15, 12, 25, 24, 22, 20}}};
  for (const auto& [layout, elements] : cubes) {
    const Png png =
        picture_of({.width = 2, .height = 2, .channels = 3, .layout = layout}, elements);
    CHECK_EQ(png.width, 2);
    CHECK(png.samples == Samples{255, 0, 0, 204, 51, 255, 102, 255, 204, 0, 102, 153});
  }
}

TEST_CASE("a picture stretches every format over its whole range") {
  const Samples expected{0, 51, 255};
  CHECK(grey_line<uint8_t>(CUVIS_CUDA_FORMAT_UINT8, {0, 40, 200}) == expected);
  CHECK(grey_line<uint16_t>(CUVIS_CUDA_FORMAT_UINT16, {0, 12000, 60000}) == expected);
  CHECK(grey_line<uint32_t>(CUVIS_CUDA_FORMAT_UINT32, {0, 800000000, 4000000000}) == expected);
  CHECK(grey_line<int16_t>(CUVIS_CUDA_FORMAT_INT16, {-300, -200, 200}) == expected);
  CHECK(grey_line<int32_t>(CUVIS_CUDA_FORMAT_INT32, {-300000, -200000, 200000}) == expected);
  CHECK(grey_line<float>(CUVIS_CUDA_FORMAT_FLOAT32, {0.25, 0.5, 1.5}) == expected);
  CHECK(grey_line<double>(CUVIS_CUDA_FORMAT_FLOAT64, {-1.5e308, -0.9e308, 1.5e308}) == expected);
}

TEST_CASE("NaN, infinity and the ignore value are black, and do not widen the stretch") {
  using Limits = std::numeric_limits<float>;
  const float nan = Limits::quiet_NaN();
  CHECK(grey_line<float>(CUVIS_CUDA_FORMAT_FLOAT32,
                         {nan, Limits::infinity(), -Limits::infinity(), Limits::lowest(), 1, 2, 6},
                         "-3.4028235e+38") == Samples{0, 0, 0, 0, 0, 51, 255});
  CHECK(grey_line<uint16_t>(CUVIS_CUDA_FORMAT_UINT16, {65535, 1, 2, 6}, "65535") ==
        Samples{0, 0, 51, 255});
  CHECK(grey_line<float>(CUVIS_CUDA_FORMAT_FLOAT32, {nan, nan}) == Samples{0, 0});
}

TEST_CASE("a hot pixel does not darken a picture, a sparse mask shows, and a flat band is grey") {
  std::vector<uint16_t> values(101, 10);
  CHECK(grey_line(CUVIS_CUDA_FORMAT_UINT16, values) == Samples(101, 128));

  values[0] = 60000;
  Samples expected(101, 0);
  expected[0] = 255;
  CHECK(grey_line(CUVIS_CUDA_FORMAT_UINT16, values) == expected);

  values[1] = values[2] = 15;
  values[3] = 11;
  expected[1] = expected[2] = 255;
  expected[3] = 51;
  CHECK(grey_line(CUVIS_CUDA_FORMAT_UINT16, values) == expected);
}

TEST_CASE("a picture takes visible light, or else the default bands, or else spread bands") {
  const std::vector<double> visible{900, 455, 650, 630.5, 545, 400};
  const std::vector<double> infrared{650, 800, 1000, 1200, 1600, 2200};
  const auto bands = [](const std::vector<double>& wavelengths, const char* defaults) {
    return bands_shown(
        {.channels = 6, .wavelengths = wavelengths, .header = {{"default bands", defaults}}});
  };
  CHECK_EQ(bands(visible, "{1, 2, 3}"), "[4, 5, 2]");
  CHECK_EQ(bands(infrared, "{ 6,1 , 3}"), "[6, 1, 3]");
  CHECK_EQ(bands({}, "{2}"), "[2]");
  CHECK_EQ(bands(infrared, "{7, 1, 3}"), "[6, 4, 2]");
  CHECK_EQ(bands({}, "{0, 1, 2}"), "[6, 4, 2]");
  CHECK_EQ(bands_shown({.channels = 2}), "[2, 2, 1]");
}

TEST_CASE("visible light is brightened for the screen") {
  const Png png = picture_of({.width = 3, .channels = 3, .wavelengths = {640, 550, 460}},
                             Samples{0, 0, 100, 4, 100, 36, 100, 16, 0});
  CHECK(png.samples == Samples{0, 0, 255, 51, 255, 153, 255, 102, 0});
}

TEST_CASE("a picture too wide for PNG is thinned, across the pieces of a download") {
  std::vector<double> values(1'200'000);
  Samples expected;
  for (size_t x = 0; x < values.size(); x += 2) {
    values[x] = x % 14 == 0 ? 1 : 0;
    expected.push_back(x % 14 == 0 ? 255 : 0);
  }
  CHECK((grey_line(CUVIS_CUDA_FORMAT_FLOAT64, values) == expected));
}

TEST_CASE("a picture that cannot be written leaves the folder as it was") {
  const TemporaryFolder folder;
  const std::string old = folder.write("old.png", "the old picture");
  REQUIRE_EQ(mkfifo((folder / "pipe.png").c_str(), 0600), 0);
  const Exported exported = share({.width = 300, .height = 300}, pattern(90000, 1).data());
  const auto open = [&](const std::string& path) -> Words {
    return {"open", exported.token, "--png", path};
  };
  CHECK_REFUSED(run(program(open(folder / "absent/x.png"))), 1, "No such file or directory");
  CHECK_REFUSED(run(program(open(folder / "pipe.png"))), 1, "not a regular file");
  CHECK_REFUSED(run(program(open(old)), with_fault("full disk")), 1, "No space left");
  CHECK_REFUSED(run(program_in_shell("ulimit -f 8; exec \"$@\"", open(old))), 1, "File too large");
  CHECK_EQ(read_file(old), "the old picture");
  CHECK(names_in(folder.path()) == Words{"old.png", "pipe.png"});
}

TEST_CASE("a picture is written through a link, and keeps the old file's permissions") {
  namespace fs = std::filesystem;
  const TemporaryFolder folder;
  const std::string old = folder.write("old.png", "the old picture");
  fs::permissions(old, fs::perms(0640));
  fs::create_symlink("old.png", folder / "link.png");
  output_of({"open", share({.width = 2}, "ab").token, "--png", folder / "link.png"});
  CHECK(read_png(old).samples == Samples{0, 255});
  CHECK(fs::status(old).permissions() == fs::perms(0640));
}

}  // namespace test
