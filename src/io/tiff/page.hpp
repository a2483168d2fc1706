#pragma once

#include "io/tiff/directory.hpp"

namespace cuvis_cuda::impl::tiff {

// The size of a page, and how its samples are stored. A block is a strip or a tile, and a plane is
// the blocks of one band, or of all bands if they are stored pixel by pixel.
struct Page {
  uint64_t width = 0;
  uint64_t height = 0;
  uint64_t samples = 1;
  uint64_t bits = 0;
  uint64_t sample_format = kUnsigned;
  bool is_planar = false;
  bool is_tiled = false;
  uint64_t block_width = 0;
  uint64_t block_height = 0;  // that of strips may exceed the page's
  uint64_t compression = kUncompressed;
  uint64_t predictor = kNoPredictor;
  bool is_ycbcr = false;
  bool has_reversed_bits = false;

  bool operator==(const Page&) const = default;

  uint64_t samples_in_plane() const { return is_planar ? 1 : samples; }
  uint64_t blocks_across() const { return divide_up(width, block_width); }
  uint64_t blocks_in_plane() const { return blocks_across() * divide_up(height, block_height); }
  // A row of a block is padded to whole bytes.
  uint64_t row_bytes() const { return divide_up(block_width * samples_in_plane() * bits, 8); }
  // The rows that a block stores: fewer in a plane's last strip.
  uint64_t rows_in(uint64_t block) const;
  const char* block_name() const { return is_tiled ? "tile" : "strip"; }

  // The element format that holds the samples' values.
  int32_t format() const;
  // Whether each sample is an element of that format, apart from the byte order.
  bool has_plain_samples() const;
  // Whether the blocks hold their rows as they are.
  bool is_uncompressed() const { return compression == kUncompressed && !has_reversed_bits; }
  // For messages: "410 x 410 x 1, 16-bit unsigned".
  std::string summary() const;
};

// Whether the page is an overview, a thumbnail or a mask.
bool is_auxiliary(const Directory& directory);

// Throws for a page that is malformed or cannot be read.
Page read_page(const Directory& directory, const std::string& path);

}  // namespace cuvis_cuda::impl::tiff
