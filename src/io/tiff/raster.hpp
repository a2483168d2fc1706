#pragma once

#include "io/tiff/page.hpp"

namespace cuvis_cuda::impl::tiff {

constexpr uint64_t kMaxBlocks = uint64_t{1} << 24;
// A compressed block is decoded whole.
constexpr uint64_t kMaxBlockBytes = 2 * kGiB;

// Where the blocks of all bands lie in a file, plane after plane. All its pages are stored alike.
struct Raster {
  Page page;
  bool big_endian = false;
  uint64_t offset_bytes = 4;
  std::vector<uint64_t> directories;  // the offset of each page's
  std::vector<uint64_t> offsets;      // 0 for a block that a sparse file leaves out
  std::vector<uint64_t> sizes;

  uint64_t planes() const { return offsets.size() / page.blocks_in_plane(); }
  uint64_t bands() const { return planes() * page.samples_in_plane(); }
  // The offset of the first element, if all follow it uncompressed and without gaps.
  std::optional<uint64_t> contiguous_offset() const;
};

// Reads the blocks' places from `first` and the pages after it, and checks them against the file.
// It skips auxiliary pages, and appends each other page's name to `page_names` if all have one.
Raster read_raster(const Directory& first, DirectoryChain& chain,
                   std::vector<std::string>& page_names);

// ImageJ and tifffile can store a stack as one page, with the other planes right after its data.
void add_planes_without_pages(Raster& raster, uint64_t planes, const InputFile& file);

// Plane i becomes the one that was plane order[i]. Each page must be one plane.
void reorder_planes(Raster& raster, std::span<const uint64_t> order);

}  // namespace cuvis_cuda::impl::tiff
