#include "io/tiff/block_reader.hpp"

#include <algorithm>

#include "io/tiff/samples.hpp"

namespace cuvis_cuda::impl::tiff {
namespace {

// Stays in a core's cache.
constexpr uint64_t kRowBytesAtOnce = 256 * kKiB;

uint64_t part_row_bytes(const Page& page, const Crop& crop) {
  return crop.width * page.samples_in_plane() * element_size(page.format());
}

}  // namespace

void fill_sparse(const BlockFile& source, std::span<std::byte> elements) {
  with_element_of(source.raster.page.format(), [&]<class Element>(Element value) {
    if constexpr (std::is_same_v<Element, Half>) {
      value = to_half(static_cast<float>(source.sparse_value));
    } else {
      value = static_cast<Element>(source.sparse_value);
    }
    for (size_t at = 0; at < elements.size(); at += sizeof value)
      std::memcpy(&elements[at], &value, sizeof value);
  });
}

void BlockReader::read(const BlockPart& part, std::byte* to) {
  const Page& page = source_.raster.page;
  if (source_.raster.offsets[part.block] == 0) {
    fill_sparse(source_, {to, part.crop.height * part_row_bytes(page, part.crop)});
  } else if (page.is_uncompressed()) {
    read_uncompressed(part, to);
  } else {
    read_compressed(part, to);
  }
}

void BlockReader::read_uncompressed(const BlockPart& part, std::byte* to) {
  const uint64_t row_bytes = source_.raster.page.row_bytes();
  const uint64_t step = divide_up(kRowBytesAtOnce, row_bytes);
  const uint64_t end = part.crop.y + part.crop.height;
  for (uint64_t row = part.crop.y; row < end; row += step) {
    const auto rows = rows_.of_size(std::min(step, end - row) * row_bytes);
    source_.file.read(source_.raster.offsets[part.block] + row * row_bytes, rows);
    to = take_rows(rows, true, part.crop, to);
  }
}

void BlockReader::read_compressed(const BlockPart& part, std::byte* to) {
  const Page& page = source_.raster.page;
  const Crop& crop = part.crop;
  if (!decompressor_) decompressor_.emplace(source_.file, source_.raster);
  const uint64_t row_bytes = page.row_bytes();
  const bool is_whole = page.has_plain_samples() && crop.width == page.block_width &&
                        crop.height == page.rows_in(part.block);
  const auto rows = decompressor_->decompress(part.block, is_whole ? to : nullptr);
  take_rows(rows.subspan(crop.y * row_bytes, crop.height * row_bytes),
            decompressor_->leaves_rows_as_stored(), crop, to);
}

std::byte* BlockReader::take_rows(std::span<std::byte> rows, bool needs_restoring, const Crop& crop,
                                  std::byte* to) {
  const Page& page = source_.raster.page;
  const uint64_t samples = page.samples_in_plane();
  const uint64_t row_bytes = page.row_bytes();
  const uint64_t taken_bytes = part_row_bytes(page, crop);
  for (; !rows.empty(); rows = rows.subspan(row_bytes), to += taken_bytes) {
    if (needs_restoring) restore_row(page, source_.raster.big_endian, rows.first(row_bytes), row_);
    if (rows.data() == to) continue;
    unpack_samples(page, rows.data(), crop.x * samples, crop.width * samples, to,
                   source_.file.name());
  }
  return to;
}

}  // namespace cuvis_cuda::impl::tiff
