#include "io/tiff/decompressor.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "io/tiff/directory_writer.hpp"

namespace cuvis_cuda::impl::tiff {
namespace {

// Room for a codec's tables, and for the largest tag.
constexpr uint64_t kBaseAllocation = 2 * kMaxTagBytes;
// libtiff decodes the start of so long a strip, whatever follows.
constexpr uint64_t kEndlessStrip = UINT32_MAX;

bool works_on_bytes(const Page& page) {
  constexpr auto kOnBytes = std::to_array<uint64_t>({kLzw, kDeflate, kPackBits, kLzma, kZstd});
  return !page.has_reversed_bits && std::ranges::count(kOnBytes, page.compression) != 0;
}

// No compression needs more than this to store so many bytes.
uint64_t most_stored_for(uint64_t bytes) { return 2 * bytes + kMiB; }

std::string file_of_one_strip(uint64_t compression, uint64_t size) {
  constexpr uint64_t kHeaderBytes = 8;
  DirectoryWriter tags;
  tags.set(kImageWidth, size);
  tags.set(kImageLength, 1);
  tags.set(kBitsPerSample, 8);
  tags.set(kCompression, compression);
  tags.set(kPhotometric, kMinIsBlack);
  tags.set(kStripOffsets, kHeaderBytes);
  tags.set(kStripByteCounts, 1);
  const auto [header, directory] = tags.format(kHeaderBytes);
  return header + directory;
}

// A Deflate stream ends with the checksum of all that it holds.
bool ends_with_checksum_of(std::span<const std::byte> stored, std::span<const std::byte> rows,
                           const Libtiff& calls) {
  return stored.size() >= 4 && __builtin_bswap32(read_as<uint32_t>(stored.last(4).data())) ==
                                   calls.adler32(1, rows.data(), rows.size());
}

}  // namespace

bool Decompressor::leaves_rows_as_stored() const { return works_on_bytes(raster_.page); }

std::span<std::byte> Decompressor::decompress(uint64_t block, std::byte* room) {
  const uint64_t size = raster_.page.rows_in(block) * raster_.page.row_bytes();
  if (works_on_bytes(raster_.page)) return decompress_bytes(block, size, room);
  const auto rows = place_for(size, room);
  decompress_in_page(block, rows);
  return rows;
}

std::span<std::byte> Decompressor::place_for(uint64_t size, std::byte* room) {
  return room == nullptr ? rows_.of_size(size) : std::span(room, size);
}

// libtiff never says that a block holds more than was asked for, and with libdeflate it then leaves
// the last bytes unwritten. So a block is first decoded in a way that proves its size, and is
// decoded again only if that fails.
std::span<std::byte> Decompressor::decompress_bytes(uint64_t block, uint64_t size,
                                                    std::byte* room) {
  const auto stored = stored_.of_size(std::min(raster_.sizes[block], most_stored_for(size)));
  file_.read(raster_.offsets[block], stored);
  const auto decode_as_strip_of = [&](uint64_t strip_size) {
    Handle& handle = handle_for_strip_of(strip_size);
    const auto rows = place_for(size, room);
    if (!handle.decode(stored, rows)) handle.fail_with_reason(name_of(block) + " is damaged");
    return rows;
  };
  if (raster_.page.compression == kDeflate && calls_.adler32 != nullptr) {
    const auto rows = decode_as_strip_of(size);  // libtiff uses libdeflate only for a whole strip
    if (ends_with_checksum_of(stored, rows, calls_)) return rows;
    refuse_surplus(block, stored);
  } else if (calls_.open_with_options != nullptr) {  // an older libtiff would print the failure
    Handle& handle = handle_for_strip_of(kEndlessStrip);
    const auto one_byte_more = rows_.of_size(size + 1);
    if (handle.try_to_decode(stored, one_byte_more)) {
      refuse_surplus(block, stored);
    } else if (handle.fell_short_by_one_byte()) {
      return one_byte_more.first(size);
    }
  }
  return decode_as_strip_of(kEndlessStrip);
}

// Some programs pad a plane's last strip to the height of the others, which is no fault.
void Decompressor::refuse_surplus(uint64_t block, std::span<std::byte> stored) {
  const Page& page = raster_.page;
  const uint64_t most_rows = std::max(page.rows_in(0), 16 * kMiB / page.row_bytes());
  const uint64_t size = std::min(page.block_height, most_rows) * page.row_bytes();
  if (!handle_for_strip_of(kEndlessStrip).try_to_decode(stored, rows_.of_size(size + 1))) return;
  fail(CUVIS_CUDA_ERROR_DAMAGED, "{}: {} inflates past its size of {} bytes", file_.name(),
       name_of(block), grouped(size));
}

Handle& Decompressor::handle_for_strip_of(uint64_t size) {
  if (const auto open = by_strip_size_.find(size); open != by_strip_size_.end())
    return open->second;
  Handle::Contents contents{file_of_one_strip(raster_.page.compression, size)};
  return by_strip_size_.try_emplace(size, std::move(contents), file_.name(), kBaseAllocation)
      .first->second;
}

void Decompressor::decompress_in_page(uint64_t block, std::span<std::byte> rows) {
  const Page& page = raster_.page;
  const uint64_t in_page = raster_.offsets.size() / raster_.directories.size();
  if (!in_page_ || open_page_ != block / in_page) {
    open_page_ = block / in_page;
    // libtiff gets a header that names this page as the first, and so skips those before it.
    const uint64_t size = raster_.offset_bytes;
    std::string header(size, '\0');
    file_.read(0, std::as_writable_bytes(std::span(header)));
    std::string offset(bytes_of(raster_.directories[open_page_]).substr(0, size));
    if (raster_.big_endian) std::ranges::reverse(offset);
    in_page_.emplace(
        Handle::Contents{header + offset, &file_}, file_.name(),
        kBaseAllocation + 16 * in_page + most_stored_for(page.rows_in(0) * page.row_bytes()));
    constexpr uint32_t kJpegColorMode = 65538;
    constexpr uint64_t kAsRgb = 1;
    if (page.is_ycbcr && page.compression == kJpeg) in_page_->set(kJpegColorMode, kAsRgb);
  }
  // A codec may leave rows unwritten, as JPEG does if its picture is smaller than the block.
  std::ranges::fill(rows, std::byte{});
  if (!in_page_->read_block(page.is_tiled, block % in_page, rows))
    in_page_->fail_with_reason(name_of(block) + " is damaged");
}

std::string Decompressor::name_of(uint64_t block) const {
  return format_text("{} {}", raster_.page.block_name(), block);
}

}  // namespace cuvis_cuda::impl::tiff
