#include "io/tiff/raster.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "geometry/geometry.hpp"

namespace cuvis_cuda::impl::tiff {
namespace {

constexpr uint64_t kMaxPageNameBytes = 256;

void require_same_pages(const Page& first, const Page& other, uint64_t number,
                        const std::string& path) {
  if (other != first && other.summary() != first.summary()) {
    fail(CUVIS_CUDA_ERROR_UNSUPPORTED,
         "{} has pages of different sizes or types: page 1 is {}, and page {} is {}; save the "
         "cube's pages alone",
         path, first.summary(), number, other.summary());
  }
  if (first.samples > 1) {
    fail(CUVIS_CUDA_ERROR_UNSUPPORTED,
         "{} has several pages of {} bands each, and so is a series of cubes; save each in a file "
         "of its own",
         path, first.samples);
  }
  if (other != first) {
    fail(CUVIS_CUDA_ERROR_UNSUPPORTED,
         "{}: pages 1 and {} differ in their compression, strips or tiles; make them alike with "
         "tiffcp -c zip -r 64",
         path, number);
  }
}

void require_blocks_within_limits(const Page& page, const std::string& path) {
  const uint64_t limit = page.is_uncompressed() ? kMaxImageBytes : kMaxBlockBytes;
  if (page.row_bytes() > limit / page.rows_in(0)) {
    fail(CUVIS_CUDA_ERROR_LIMIT,
         "{} has {}s of {} x {} pixels, which are past the limit of {} bytes for one; save it with "
         "smaller ones",
         path, page.block_name(), page.block_width, page.rows_in(0), grouped(limit));
  }
}

void add_page(Raster& raster, const Directory& directory, const InputFile& file) {
  const std::string& path = file.name();
  const Page& page = raster.page;
  const uint64_t planes = page.is_planar ? page.samples : 1;
  if (page.blocks_in_plane() > (kMaxBlocks - raster.offsets.size()) / planes) {
    fail(CUVIS_CUDA_ERROR_LIMIT, "{} ({}) is past the limit of {} {}s", path, page.summary(),
         grouped(kMaxBlocks), page.block_name());
  }
  const uint64_t blocks = page.blocks_in_plane() * planes;
  const bool has_tile_tags = directory.count(kTileOffsets) > 0;
  const Tag offsets = has_tile_tags ? kTileOffsets : kStripOffsets;
  const Tag sizes = has_tile_tags ? kTileByteCounts : kStripByteCounts;
  // Some cameras state no sizes, which uncompressed blocks do not need.
  const bool needs_sizes = !page.is_uncompressed() || directory.count(sizes) > 0;
  const uint64_t listed =
      std::min(directory.count(offsets), needs_sizes ? directory.count(sizes) : blocks);
  if (listed < blocks) {
    fail(CUVIS_CUDA_ERROR_DAMAGED, "{}: a page of {} needs {} {}s, and lists {}", path,
         page.summary(), grouped(blocks), page.block_name(), grouped(listed));
  }
  // Pages that share one list could otherwise fill the memory from a small file.
  require_within(file, 0, raster.offsets.size() + blocks, "lists of strips or tiles");
  raster.directories.push_back(directory.offset());
  directory.append_numbers(offsets, blocks, raster.offsets);
  directory.append_numbers(sizes, blocks, raster.sizes);
  raster.sizes.resize(raster.offsets.size());
}

// The most that a stored byte can decode to, or 0 if the compression has no such bound.
uint64_t best_ratio_of(uint64_t compression) {
  switch (compression) {
    case kUncompressed:
      return 1;
    case kPackBits:
      return 64;
    case kDeflate:
      return 1032;
    case kLzw:
      return 4096;
    default:
      return 0;
  }
}

// Finds a file that is cut short, or far too small for its page, before the cube is allocated.
void check_blocks(Raster& raster, const InputFile& file) {
  const Page& page = raster.page;
  const uint64_t ratio = best_ratio_of(page.compression);
  const uint64_t in_plane = page.blocks_in_plane();
  const uint64_t full_bytes = page.rows_in(0) * page.row_bytes();
  const uint64_t last_bytes = page.rows_in(in_plane - 1) * page.row_bytes();
  for (uint64_t first = 0; first < raster.offsets.size(); first += in_plane) {
    for (uint64_t block = first; block < first + in_plane; ++block) {
      uint64_t& size = raster.sizes[block];
      if (raster.offsets[block] == 0 && size == 0) continue;
      const uint64_t bytes = block + 1 == first + in_plane ? last_bytes : full_bytes;
      if (page.is_uncompressed() && (size == 0 || size > bytes)) size = bytes;
      const bool can_hold = size > 0 && (ratio == 0 || size * ratio >= bytes);
      if (can_hold && raster.offsets[block] != 0 && fits(raster.offsets[block], size, file.size()))
        continue;
      require_within(file, raster.offsets[block], size, format_text("a {}", page.block_name()));
      fail(CUVIS_CUDA_ERROR_DAMAGED, "{}: {} {} has {} bytes at byte {}, which cannot hold its {}",
           file.name(), page.block_name(), block, grouped(size), grouped(raster.offsets[block]),
           grouped(bytes));
    }
  }
}

// Makes each plane one strip if its uncompressed strips follow each other, to read it in long runs.
void join_strips(Raster& raster) {
  Page& page = raster.page;
  const uint64_t in_plane = page.blocks_in_plane();
  if (!page.is_uncompressed() || page.block_width != page.width) return;
  std::vector<uint64_t> starts;
  for (uint64_t first = 0; first < raster.offsets.size(); first += in_plane) {
    for (uint64_t block = first + 1; block < first + in_plane; ++block) {
      if (raster.offsets[block - 1] == 0 ||
          raster.offsets[block] != raster.offsets[block - 1] + raster.sizes[block - 1]) {
        return;
      }
    }
    starts.push_back(raster.offsets[first]);
  }
  page.is_tiled = false;
  page.block_height = page.height;
  raster.sizes.assign(starts.size(), page.height * page.row_bytes());
  raster.offsets = std::move(starts);
}

}  // namespace

std::optional<uint64_t> Raster::contiguous_offset() const {
  if (!page.is_uncompressed() || page.is_tiled || page.blocks_in_plane() > 1 || offsets[0] == 0)
    return std::nullopt;
  for (uint64_t plane = 1; plane < offsets.size(); ++plane) {
    if (offsets[plane] != offsets[plane - 1] + sizes[0]) return std::nullopt;
  }
  return offsets[0];
}

Raster read_raster(const Directory& first, DirectoryChain& chain,
                   std::vector<std::string>& page_names) {
  const std::string& path = chain.file().name();
  Raster raster{read_page(first, path), chain.is_big_endian(), chain.offset_bytes()};
  require_blocks_within_limits(raster.page, path);
  const auto add = [&](const Directory& directory) {
    const uint64_t name_bytes = directory.count(kPageName);
    if (name_bytes > 1 && name_bytes <= kMaxPageNameBytes)
      page_names.push_back(directory.text(kPageName));
    add_page(raster, directory, chain.file());
  };
  add(first);
  while (const auto directory = chain.next()) {
    if (is_auxiliary(*directory)) continue;
    require_same_pages(raster.page, read_page(*directory, path), raster.directories.size() + 1,
                       path);
    add(*directory);
  }
  if (page_names.size() != raster.bands()) page_names.clear();
  check_blocks(raster, chain.file());
  join_strips(raster);
  return raster;
}

void add_planes_without_pages(Raster& raster, uint64_t planes, const InputFile& file) {
  const auto start = raster.contiguous_offset();
  if (!start || raster.bands() != 1 || planes < 2) return;
  if (planes > kMaxBands) {
    fail(CUVIS_CUDA_ERROR_LIMIT, "{} has {} bands, and the limit is {}", file.name(),
         grouped(planes), grouped(kMaxBands));
  }
  const uint64_t size = raster.sizes[0];
  for (uint64_t plane = 1; plane < planes; ++plane) {
    require_within(file, *start + plane * size, size, "a band");
    raster.offsets.push_back(*start + plane * size);
    raster.sizes.push_back(size);
  }
}

void reorder_planes(Raster& raster, std::span<const uint64_t> order) {
  for (std::vector<uint64_t>* table : {&raster.directories, &raster.offsets, &raster.sizes}) {
    const uint64_t in_plane = table->size() / order.size();
    std::vector<uint64_t> reordered;
    for (const uint64_t plane : order) {
      const auto part = std::span(*table).subspan(plane * in_plane, in_plane);
      reordered.insert(reordered.end(), part.begin(), part.end());
    }
    *table = std::move(reordered);
  }
}

}  // namespace cuvis_cuda::impl::tiff
