#include "io/tiff/reader.hpp"

#include <numeric>

#include "image/no_data.hpp"
#include "io/raw/raw_cube.hpp"
#include "io/tiff/contents.hpp"
#include "io/tiff/window.hpp"

namespace cuvis_cuda::impl::tiff {
namespace {

// The lines that are read together should fit into this, even if some blocks are then decoded more
// than once. It matters where each band is one long strip.
constexpr uint64_t kMaxBlockRowBytes = 512 * kMiB;

// The reader of a file whose elements lie as in ENVI's data file.
class PlainReader : public RawReader {
 public:
  PlainReader(StoredCube cube, RawCube elements, std::vector<std::string> paths)
      : RawReader(std::move(cube), std::move(elements)), paths_(std::move(paths)) {}

  std::vector<std::string> paths() const override { return paths_; }

 private:
  std::vector<std::string> paths_;
};

// The reader of any other file, by its strips or tiles.
class BlockwiseReader : public CubeReader {
 public:
  BlockwiseReader(StoredCube cube, BlockFile source, bool pages_are_lines,
                  std::vector<std::string> paths)
      : CubeReader(std::move(cube)),
        source_(std::move(source)),
        pages_are_lines_(pages_are_lines),
        paths_(std::move(paths)) {}

  ChunkSource read(const Selection& window) const override {
    const Crop& crop = window.crop;
    if (pages_are_lines_) {
      std::vector<uint32_t> pages(crop.height);
      std::iota(pages.begin(), pages.end(), static_cast<uint32_t>(crop.y));
      return read_planes(source_, {0, crop.x, window.bands.size(), crop.width}, std::move(pages));
    }
    const bool is_one_plane = cube().layout == CUVIS_CUDA_LAYOUT_BIP;
    return read_planes(source_, crop, is_one_plane ? std::vector<uint32_t>{0} : window.bands);
  }

  void require_unchanged() const override { source_.file.require_unchanged(); }
  std::vector<std::string> paths() const override { return paths_; }

 private:
  BlockFile source_;
  bool pages_are_lines_;
  std::vector<std::string> paths_;
};

uint64_t lines_per_block_of(const Contents& contents) {
  const Page& page = contents.raster.page;
  if (page.is_uncompressed() || contents.pages_are_lines) return 1;
  const Geometry& cube = contents.description->geometry();
  const uint64_t lines = std::min(page.block_height, page.height);
  if (contents.raster.planes() * page.blocks_across() == 1) return lines;
  const uint64_t passes = divide_up(lines * (cube.bytes() / cube.height), kMaxBlockRowBytes);
  return divide_up(lines, passes);
}

}  // namespace

std::unique_ptr<CubeReader> open_reader(InputFile file, const std::optional<Axes>& axes) {
  Contents contents = read_contents(file, axes);
  Raster& raster = contents.raster;
  const bool is_by_band = raster.planes() > 1 && !contents.pages_are_lines;
  StoredCube cube{.description = contents.description,
                  .format_name = kFormatName,
                  .layout = is_by_band ? CUVIS_CUDA_LAYOUT_BSQ : CUVIS_CUDA_LAYOUT_BIP,
                  .big_endian = raster.big_endian,
                  .lines_per_block = lines_per_block_of(contents),
                  .header_path = file.name(),
                  .data_path = file.name(),
                  .warnings = std::move(contents.warnings)};
  if (const auto offset = raster.contiguous_offset(); offset && raster.page.has_plain_samples()) {
    RawCube elements(std::move(file), {cube.geometry(), *offset, raster.big_endian});
    return std::make_unique<PlainReader>(std::move(cube), std::move(elements),
                                         std::move(contents.paths));
  }
  if (!raster.page.is_uncompressed()) require_codec(raster.page.compression, file.name());
  BlockFile source{std::move(file), std::move(raster),
                   first_no_data_of(*cube.description).value_or(0)};
  return std::make_unique<BlockwiseReader>(std::move(cube), std::move(source),
                                           contents.pages_are_lines, std::move(contents.paths));
}

}  // namespace cuvis_cuda::impl::tiff
