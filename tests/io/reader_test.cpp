// Loading knows a file through CubeReader alone, so it serves a format that is unlike ENVI.
#include <doctest/doctest.h>

#include <cstring>
#include <vector>

#include "image/image.hpp"
#include "io/slabs.hpp"

namespace {

using namespace cuvis_cuda::impl;

// Stands for a compressed format, which has no byte offsets and decodes whole strips. A row of one
// band is stored as its one value.
class StripReader : public CubeReader {
 public:
  StripReader(const Geometry& by_pixel, uint64_t lines_per_strip)
      : CubeReader({.description = std::make_shared<ImageDescription>(
                        by_pixel, std::vector<double>{}, Metadata{}),
                    .layout = CUVIS_CUDA_LAYOUT_BSQ,
                    .lines_per_block = lines_per_strip}),
        decodings_(divide_up(by_pixel.height, lines_per_strip)) {}

  static int value_at(uint64_t line, uint64_t band) {
    return static_cast<uint8_t>(line + 100 * band);
  }

  ChunkSource read(const Selection& window) const override {
    const Crop& crop = window.crop;
    const uint64_t strip = cube().lines_per_block;
    for (uint64_t index = crop.y / strip; index * strip < crop.y + crop.height; ++index) {
      ++decodings_[index];
    }
    const auto decoded =
        std::make_shared<std::vector<std::byte>>(window.geometry_in(cube().geometry()).bytes());
    for (uint64_t row = 0; row < crop.height * window.bands.size(); ++row) {
      std::memset(&(*decoded)[row * crop.width],
                  value_at(crop.y + row % crop.height, window.bands[row / crop.height]),
                  crop.width);
    }
    return [decoded](uint64_t offset, std::span<std::byte> chunk) {
      std::memcpy(chunk.data(), &(*decoded)[offset], chunk.size());
    };
  }
  void require_unchanged() const override {}
  std::vector<std::string> paths() const override { return {}; }

  const std::vector<int>& decodings() const { return decodings_; }

 private:
  mutable std::vector<int> decodings_;
};

}  // namespace

TEST_CASE("a load of several slabs decodes each strip that it needs once, and no other") {
  constexpr uint64_t kWidth = 500'000;
  const StripReader reader({kWidth, 120, 3, CUVIS_CUDA_FORMAT_UINT8}, 16);
  Selection part(reader.cube().geometry());
  part.crop = {0, 21, kWidth, 70};
  part.bands = {2, 0};
  const auto image = allocate_image(device_at(CUVIS_CUDA_DEVICE_HOST),
                                    part.geometry_in(reader.cube().description->geometry()));
  read_window(reader, part, CUVIS_CUDA_LAYOUT_BIP, *image, [](uint64_t) {});
  CHECK(reader.decodings() == std::vector{0, 1, 1, 1, 1, 1, 0, 0});
  for (uint64_t line = 0; line < 70; ++line) {
    const std::byte* last_pixel = pointer_to(image->start() + ((line + 1) * kWidth - 1) * 2);
    CHECK(std::to_integer<int>(last_pixel[0]) == StripReader::value_at(21 + line, 2));
    CHECK(std::to_integer<int>(last_pixel[1]) == StripReader::value_at(21 + line, 0));
  }
}
