// Windows of files, and conversions of files into files, through the C++ wrapper.
#include <doctest/doctest.h>

#include <random>

#include "cuvis_cuda.hpp"
#include "io/envi/cubes.hpp"
#include "support/pattern.hpp"

namespace test {
namespace {

namespace cc = cuvis_cuda;

// A random window, as the options that ask for it and as the cube that it must be.
struct RandomWindow {
  RandomWindow(const Cube& whole, std::mt19937& random) : expected(whole) {
    const auto below = [&](uint64_t limit) { return random() % limit; };
    options.first_line = below(whole.height);
    options.lines = expected.height = 1 + below(whole.height - options.first_line);
    options.first_column = below(whole.width);
    options.columns = expected.width = 1 + below(whole.width - options.first_column);
    expected.channels = 1 + below(whole.channels);
    const uint64_t step = 1 + below(2);
    for (uint64_t band = 0; band < expected.channels; ++band)
      options.bands.indices.push_back(band * step % whole.channels);

    const uint64_t size = element_type(whole.format).size;
    expected.bytes.clear();
    for (uint64_t pixel = 0; pixel < expected.height * expected.width; ++pixel) {
      const uint64_t source = (options.first_line + pixel / expected.width) * whole.width +
                              options.first_column + pixel % expected.width;
      for (const uint64_t band : options.bands.indices)
        expected.bytes.append(whole.bytes, (source * whole.channels + band) * size, size);
    }
    const auto layout = static_cast<int32_t>(below(3));
    options.layout = cc::Layout{layout};
    expected.bytes = rearranged(expected, layout);
  }

  cc::LoadOptions options;
  Cube expected;
};

Cube patterned_cube(const ElementType& type) {
  return {.width = 37,
          .height = 21,
          .channels = 19,
          .format = type.format,
          .bytes = pattern(type.size * 37 * 21 * 19, type.size)};
}

void check_windows(const std::string& path, const std::string& axes, const Cube& whole) {
  CAPTURE(path);
  CAPTURE(axes);
  std::mt19937 random(static_cast<uint32_t>(whole.bytes.size() + axes.size()));
  const auto file = cc::File::open(path, axes);
  for (int round = 0; round < 8; ++round) {
    auto [options, expected] = RandomWindow(whole, random);
    CHECK((contents(file.read(device(), options).get()) == expected.bytes));
    const cc::Buffer target = cc::allocate(device(), expected.bytes.size());
    file.read_into(target, options);
    CHECK((contents(target.get()) == expected.bytes));
    options.axes = axes;
    CHECK(
        (contents(cc::Measurement::load(path, device(), options).image().get()) == expected.bytes));
  }
}

}  // namespace

TEST_CASE("any window of ENVI or .npy arrives in any layout") {
  const TemporaryFolder folder;
  for (int32_t round = 0; const ElementType& type : element_types()) {
    const Cube whole = patterned_cube(type);
    Cube stored = whole;
    stored.layout = round++ % 3;
    stored.bytes = rearranged(whole, stored.layout);
    REQUIRE_OK(save(stored, folder / "a.hdr"));
    check_windows(folder / "a.hdr", "", whole);
    REQUIRE_OK(save(stored, folder / "a.npy"));
    check_windows(folder / "a.npy", "", whole);
  }
}

TEST_CASE("a .npy file whose width comes first is transposed") {
  const TemporaryFolder folder;
  const Cube whole = patterned_cube(element_type(CUVIS_CUDA_FORMAT_UINT16));
  Cube turned = whole;
  std::swap(turned.width, turned.height);
  for (uint64_t pixel = 0; pixel < whole.width * whole.height; ++pixel) {
    const uint64_t size = 2 * whole.channels;
    const uint64_t source = pixel % whole.height * whole.width + pixel / whole.height;
    turned.bytes.replace(pixel * size, size, whole.bytes, source * size, size);
  }
  REQUIRE_OK(save(turned, folder / "a.npy"));
  check_windows(folder / "a.npy", "whc", whole);
}

TEST_CASE("a file is converted into a file, but not over itself") {
  const TemporaryFolder folder;
  const Cube whole = patterned_cube(element_type(CUVIS_CUDA_FORMAT_UINT8));
  REQUIRE_OK(save(whole, folder / "a.hdr"));
  const auto source = cc::File::open(folder / "a.hdr");
  const cc::Conversion copy(device(), source.info().description, {});
  copy.convert_file(source, folder / "b.npy", {.axes = "chw"});
  CHECK(read_file(folder / "b.npy").ends_with(rearranged(whole, CUVIS_CUDA_LAYOUT_BSQ)));
  CHECK_FAILS(cuvis_cuda_conversion_convert_file(copy.get(), source.get(),
                                                 (folder / "a.raw").c_str(), 0, nullptr),
              ARGUMENT, "could replace the input");
}

TEST_CASE("windows are refused of a file that is only described, and with wrong options") {
  const TemporaryFolder folder;
  const std::string path = folder / "a.hdr";
  REQUIRE_OK(save(small_cube(), path));
  Owner<cuvis_cuda_file_free> described;
  REQUIRE_OK(cuvis_cuda_file_describe(path.c_str(), described.out()));
  Mem image;
  CHECK_FAILS(cuvis_cuda_file_read(described, device(), nullptr, image.out()), ARGUMENT,
              "cuvis_cuda_file_open");

  const auto file = cc::File::open(path);
  auto options = sized<cuvis_cuda_load_options_t>();
  options.layout = 3;
  CHECK_FAILS(cuvis_cuda_file_read(file.get(), device(), &options, image.out()), ARGUMENT,
              "3 is not a layout");
  options.layout = 0;
  options.axes = "chw";
  CHECK_FAILS(cuvis_cuda_file_read(file.get(), device(), &options, image.out()), ARGUMENT,
              "when the file is opened");
  CHECK_FAILS(cuvis_cuda_file_read_into(file.get(), nullptr, allocate(1)), ARGUMENT,
              "the target is 1 bytes");
}

}  // namespace test
