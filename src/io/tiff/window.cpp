#include "io/tiff/window.hpp"

#include <algorithm>
#include <atomic>

#include "io/raw/gather.hpp"

namespace cuvis_cuda::impl::tiff {
namespace {

// An uncompressed run of this length is worth a system call of its own.
constexpr uint64_t kLongRun = 4 * kKiB;
// A smaller window has too few chunks to keep all cores busy.
constexpr uint64_t kSmallWindow = 16 * kMiB;
// The least decoding that is worth handing to another thread.
constexpr uint64_t kTaskBytes = 32 * kKiB;

// The parts into which the file's blocks cut a window, numbered in the window's order.
class WindowParts {
 public:
  // Bytes that follow each other both in the window and in one part.
  struct Run {
    uint64_t index;
    BlockPart part;
    uint64_t row;     // in the part
    uint64_t in_row;  // bytes
  };

  WindowParts(const Page& page, const Crop& crop, std::vector<uint32_t> planes)
      : page_(page),
        crop_(crop),
        planes_(std::move(planes)),
        pixel_bytes_(page.samples_in_plane() * element_size(page.format())),
        left_(crop.x / page.block_width),
        top_(crop.y / page.block_height),
        across_(divide_up(crop.x + crop.width, page.block_width) - left_),
        down_(divide_up(crop.y + crop.height, page.block_height) - top_) {}

  uint64_t count() const { return planes_.size() * down_ * across_; }
  bool is_one_across() const { return across_ == 1; }
  uint64_t pixel_bytes() const { return pixel_bytes_; }
  uint64_t bytes() const { return planes_.size() * crop_.height * crop_.width * pixel_bytes_; }
  uint64_t bytes_of(const BlockPart& part) const {
    return part.crop.width * part.crop.height * pixel_bytes_;
  }

  BlockPart at(uint64_t index) const {
    const uint64_t column = left_ + index % across_;
    const uint64_t row = top_ + index / across_ % down_;
    const auto [x, width] = overlap(crop_.x, crop_.width, column, page_.block_width);
    const auto [y, height] = overlap(crop_.y, crop_.height, row, page_.block_height);
    const uint64_t plane = planes_[index / across_ / down_];
    return {plane * page_.blocks_in_plane() + row * page_.blocks_across() + column,
            {x, y, width, height}};
  }

  Run run_at(uint64_t offset) const {
    const uint64_t line = offset / (crop_.width * pixel_bytes_);
    const uint64_t y = crop_.y + line % crop_.height;
    const uint64_t byte = crop_.x * pixel_bytes_ + offset % (crop_.width * pixel_bytes_);
    const uint64_t block_row_bytes = page_.block_width * pixel_bytes_;
    const uint64_t index = (line / crop_.height * down_ + y / page_.block_height - top_) * across_ +
                           byte / block_row_bytes - left_;
    const BlockPart part = at(index);
    return {index, part, y % page_.block_height - part.crop.y,
            byte % block_row_bytes - part.crop.x * pixel_bytes_};
  }

 private:
  // The start within a block, and the length, of what it shares with a range.
  static std::pair<uint64_t, uint64_t> overlap(uint64_t start, uint64_t length, uint64_t block,
                                               uint64_t side) {
    const uint64_t from = std::max(start, block * side);
    return {from - block * side, std::min(start + length, (block + 1) * side) - from};
  }

  const Page& page_;
  Crop crop_;
  std::vector<uint32_t> planes_;
  uint64_t pixel_bytes_;
  uint64_t left_;
  uint64_t top_;
  uint64_t across_;
  uint64_t down_;
};

// Reads uncompressed elements straight into the chunk.
void read_directly(const BlockFile& source, const WindowParts& parts, uint64_t offset,
                   std::span<std::byte> chunk) {
  const Page& page = source.raster.page;
  while (!chunk.empty()) {
    const auto [index, part, row, in_row] = parts.run_at(offset);
    const bool has_whole_rows = parts.is_one_across() && part.crop.width == page.block_width;
    const uint64_t rows = has_whole_rows ? part.crop.height - row : 1;
    const auto run =
        chunk.first(std::min(rows * part.crop.width * parts.pixel_bytes() - in_row, chunk.size()));
    if (const uint64_t start = source.raster.offsets[part.block]; start == 0) {
      fill_sparse(source, run);
    } else {
      source.file.read(start + (part.crop.y + row) * page.row_bytes() +
                           part.crop.x * parts.pixel_bytes() + in_row,
                       run);
      if (source.raster.big_endian) swap_bytes(run, page.bits / 8);
    }
    offset += run.size();
    chunk = chunk.subspan(run.size());
  }
}

// Objects that threads take and give back, so that their memory is reused while it is in a cache.
template <class Object>
class Spares {
 public:
  template <class... Arguments>
  std::unique_ptr<Object> take(const Arguments&... arguments) {
    const std::lock_guard lock(mutex_);
    if (spares_.empty()) return std::make_unique<Object>(arguments...);
    auto spare = std::move(spares_.back());
    spares_.pop_back();
    return spare;
  }

  void give_back(std::unique_ptr<Object> spare) {
    const std::lock_guard lock(mutex_);
    spares_.push_back(std::move(spare));
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Object>> spares_;
};

// Decodes a window's parts as the chunks of a transfer ask for them, so that decoding and uploading
// overlap. A part that lies within one chunk is decoded straight into it. Any other is kept until
// its last byte has been taken. A thread whose part is being decoded by another decodes later parts
// meanwhile, which keeps all cores busy however large the parts are.
class WindowDecoder : Immovable {
 public:
  WindowDecoder(const BlockFile& source, WindowParts parts)
      : source_(source), parts_(std::move(parts)), kept_(parts_.count()) {}

  void decode_all() {
    const Page& page = source_.raster.page;
    for_each_chunk(kept_.size(), divide_up(kTaskBytes, page.rows_in(0) * page.row_bytes()),
                   [&](uint64_t first, uint64_t count) {
                     for (uint64_t index = first; index < first + count; ++index) {
                       if (claim(index)) decode_and_keep(index);
                     }
                   });
  }

  void fill(uint64_t offset, std::span<std::byte> chunk) {
    while (!chunk.empty()) {
      const auto [index, part, row, in_row] = parts_.run_at(offset);
      const uint64_t row_bytes = part.crop.width * parts_.pixel_bytes();
      const uint64_t rows = parts_.is_one_across() ? part.crop.height - row : 1;
      const auto run = chunk.first(std::min(rows * row_bytes - in_row, chunk.size()));
      if (run.size() == parts_.bytes_of(part) && claim(index)) {
        decode(part, run.data());
      } else {
        take(index, row * row_bytes + in_row, run);
      }
      offset += run.size();
      chunk = chunk.subspan(run.size());
    }
  }

 private:
  enum State : uint8_t { kUnclaimed, kClaimed, kDecoded, kFailed };

  // A part's elements, between their decoding and their last use.
  struct Kept {
    std::atomic<unsigned> state = kUnclaimed;
    std::atomic<uint64_t> bytes_left = 0;
    const std::byte* elements = nullptr;
    std::unique_ptr<Scratch> memory;
    std::exception_ptr failure;
  };

  bool claim(uint64_t index) {
    std::atomic<unsigned>& state = kept_[index].state;
    unsigned expected = kUnclaimed;
    return state == kUnclaimed && state.compare_exchange_strong(expected, kClaimed);
  }

  void decode(const BlockPart& part, std::byte* to) {
    auto reader = readers_.take(source_);
    reader->read(part, to);
    readers_.give_back(std::move(reader));
  }

  void decode_and_keep(uint64_t index) {
    Kept& kept = kept_[index];
    try {
      const BlockPart part = parts_.at(index);
      kept.memory = memories_.take();
      const auto elements = kept.memory->of_size(parts_.bytes_of(part));
      decode(part, elements.data());
      kept.elements = elements.data();
      kept.bytes_left = elements.size();
    } catch (...) {
      kept.failure = std::current_exception();
    }
    kept.state = kept.failure ? kFailed : kDecoded;
    kept.state.notify_all();
    if (kept.failure) std::rethrow_exception(kept.failure);
  }

  void take(uint64_t index, uint64_t offset, std::span<std::byte> run) {
    Kept& kept = kept_[index];
    for (uint64_t next = index; next < kept_.size() && kept.state <= kClaimed; ++next) {
      if (claim(next)) decode_and_keep(next);
    }
    kept.state.wait(kClaimed);
    if (kept.failure) std::rethrow_exception(kept.failure);
    std::memcpy(run.data(), kept.elements + offset, run.size());
    if (kept.bytes_left.fetch_sub(run.size()) == run.size())
      memories_.give_back(std::move(kept.memory));
  }

  const BlockFile& source_;
  WindowParts parts_;
  std::vector<Kept> kept_;
  Spares<BlockReader> readers_;
  Spares<Scratch> memories_;
};

}  // namespace

ChunkSource read_planes(const BlockFile& source, const Crop& crop, std::vector<uint32_t> planes) {
  const Page& page = source.raster.page;
  WindowParts parts(page, crop, std::move(planes));
  const bool has_long_runs =
      (crop.width == page.block_width && parts.is_one_across()) ||
      std::min(crop.width, page.block_width) * parts.pixel_bytes() >= kLongRun;
  if (page.is_uncompressed() && page.has_plain_samples() && has_long_runs) {
    return [&source, parts = std::move(parts)](uint64_t offset, std::span<std::byte> chunk) {
      read_directly(source, parts, offset, chunk);
    };
  }
  const bool is_small = parts.bytes() <= kSmallWindow;
  const auto decoder = std::make_shared<WindowDecoder>(source, std::move(parts));
  if (is_small) decoder->decode_all();
  return [decoder](uint64_t offset, std::span<std::byte> chunk) { decoder->fill(offset, chunk); };
}

}  // namespace cuvis_cuda::impl::tiff
