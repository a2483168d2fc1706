#include <algorithm>

#include "cubes.hpp"
#include "support/buffers.hpp"

using namespace test;

namespace {

constexpr uint64_t kSide = 4099;
constexpr uint64_t kBands = 131;

// One band of one line, from an image that is too large to bring to the host.
Numbers row_of(const cc::Buffer& cube, uint64_t y, uint64_t band) {
  const cc::Geometry geometry = cube.geometry();
  const uint64_t size = facts_of(geometry.format).size;
  const bool is_planar = geometry.layout == Layout::kBsq;
  const uint64_t bands = is_planar ? 1 : kBands;
  const uint64_t first = (is_planar ? band * kSide + y : y * kBands) * kSide;
  const Cube line = Cube::of(cube.slice(first * size, kSide * bands * size)
                                 .as_image({{kSide, 1, bands, geometry.format, geometry.layout}}));
  Numbers row(kSide);
  for (uint64_t x = 0; x < kSide; ++x) row[x] = line.at(x, 0, band % bands);
  return row;
}

void check_rows(const cc::Buffer& cube, const Numbers& block, double scale) {
  for (const uint64_t y : {uint64_t{0}, kSide / 2, kSide - 99, kSide - 1}) {
    for (const uint64_t band : {uint64_t{0}, kBands / 2, kBands - 1}) {
      Numbers expected(kSide);
      for (uint64_t x = 0; x < kSide; ++x)
        expected[x] = scale * block[((band * kSide + y) * kSide + x) % block.size()];
      CHECK((row_of(cube, y, band) == expected));
    }
  }
}

}  // namespace

TEST_CASE("a conversion of more lines than a grid has is whole") {
  const Cube cube = Cube::from_bytes({17, 66000, 2, Format::kUint8, Layout::kBil},
                                     pattern(uint64_t{17} * 66000 * 2, 1));
  CHECK((converted(cube, {.layout = Layout::kBip}) == cube.values));
}

TEST_CASE("a conversion to thousands of repeated bands is whole") {
  const Cube cube = Cube::from_bytes({40, 1, 3, Format::kUint8}, pattern(120, 1));
  for (const uint64_t bands : {4095U, 11001U}) {
    cc::ConversionOptions options;
    Numbers expected(40 * bands);
    for (uint64_t band = 0; band < bands; ++band) options.bands.indices.push_back(band % 3);
    for (uint64_t index = 0; index < expected.size(); ++index)
      expected[index] = cube.at(index / bands, 0, index % bands % 3);
    CHECK((converted(cube, options) == expected));
  }
}

// The source repeats a block of a prime length, so any element is known without a copy on the host.
TEST_CASE("a cube above 4 GiB is converted right, at its ends and in between") {
  NEEDS_GPU();
  constexpr uint64_t kBlockBytes = uint64_t{2} * 1000003;
  const Cube block =
      Cube::from_bytes({kBlockBytes / 2, 1, 1, Format::kUint16}, pattern(kBlockBytes, 1));
  cc::Buffer cube = cc::allocate_image(
      device(), {{kSide, kSide, kBands, Format::kUint16, Layout::kBsq}}, cc::Backend::kAuto);
  cc::copy(cube, 0, block.image(), 0, kBlockBytes);
  for (uint64_t done = kBlockBytes; done < cube.size(); done *= 2) {
    cc::copy(cube, done, cube, 0, std::min(done, cube.size() - done));
  }
  cube = cc::convert(cube, {.layout = Layout::kBip});
  check_rows(cube, block.values, 1);
  cube = cc::convert(cube, {.layout = Layout::kBsq, .scale = {0.5}});
  check_rows(cube, block.values, 0.5);
  check_rows(cc::convert(cube, {.layout = Layout::kBil}), block.values, 0.5);
}
