#pragma once

#include "image/selection.hpp"
#include "io/tiff/decompressor.hpp"

namespace cuvis_cuda::impl::tiff {

// An open file with the places of its blocks.
struct BlockFile {
  InputFile file;
  Raster raster;
  double sparse_value = 0;  // of the blocks that the file leaves out
};

// A rectangle of pixels within a block.
struct BlockPart {
  uint64_t block;
  Crop crop;
};

// Reads parts of blocks as an image's elements, for one thread at a time.
class BlockReader : Immovable {
 public:
  explicit BlockReader(const BlockFile& source) : source_(source) {}

  // Writes the part's rows one after another.
  void read(const BlockPart& part, std::byte* to);

 private:
  void read_uncompressed(const BlockPart& part, std::byte* to);
  void read_compressed(const BlockPart& part, std::byte* to);
  // Takes the part's columns from whole rows of the block. Returns the end of what it wrote.
  std::byte* take_rows(std::span<std::byte> rows, bool needs_restoring, const Crop& crop,
                       std::byte* to);

  const BlockFile& source_;
  std::optional<Decompressor> decompressor_;
  Scratch rows_;
  std::vector<std::byte> row_;
};

// Fills elements of a block that a sparse file leaves out.
void fill_sparse(const BlockFile& source, std::span<std::byte> elements);

}  // namespace cuvis_cuda::impl::tiff
