#pragma once

#include <map>

#include "io/tiff/handle.hpp"
#include "io/tiff/raster.hpp"
#include "io/tiff/scratch.hpp"

namespace cuvis_cuda::impl::tiff {

// Decompresses a file's blocks with libtiff, for one thread at a time.
//
// Most compressions work on plain bytes. For those, libtiff gets a made-up file of one strip, which
// opens at once and serves every page. For the others, such as JPEG, it opens the block's own page.
class Decompressor : Immovable {
 public:
  Decompressor(const InputFile& file, const Raster& raster) : file_(file), raster_(raster) {}

  // Returns all the block's rows, which stay valid until the next call. It may put them into
  // `room`, which is null or has their size.
  std::span<std::byte> decompress(uint64_t block, std::byte* room);
  // Whether those rows still need restore_row().
  bool leaves_rows_as_stored() const;

 private:
  std::span<std::byte> decompress_bytes(uint64_t block, uint64_t size, std::byte* room);
  std::span<std::byte> place_for(uint64_t size, std::byte* room);
  void decompress_in_page(uint64_t block, std::span<std::byte> rows);
  void refuse_surplus(uint64_t block, std::span<std::byte> stored);
  Handle& handle_for_strip_of(uint64_t size);
  std::string name_of(uint64_t block) const;

  const InputFile& file_;
  const Raster& raster_;
  const Libtiff& calls_ = libtiff();
  std::map<uint64_t, Handle> by_strip_size_;
  std::optional<Handle> in_page_;
  uint64_t open_page_ = 0;
  Scratch stored_;
  Scratch rows_;
};

}  // namespace cuvis_cuda::impl::tiff
