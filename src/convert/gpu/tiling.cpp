#include "convert/gpu/tiling.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>

#include "geometry/description.hpp"

namespace cuvis_cuda::impl {
namespace {

constexpr uint64_t kWarp = 32;
constexpr uint64_t kCacheLine = 128;
constexpr uint64_t kBanksBytes = 128;  // a word from each bank of shared memory
constexpr uint64_t kMaxBandTiles = 65535;
// Positions in a run are divided by the number of bands, and a Divisor is exact only for small
// products.
constexpr uint64_t kMaxBandsInRun = 4096;
// A planar row is read with one thread per piece, which limits its length.
constexpr uint64_t kMaxRowBytes = 2 * kKiB;

Divisor divisor(uint64_t value) {
  return {static_cast<uint32_t>(value),
          static_cast<uint32_t>(divide_up(uint64_t{1} << 31U, value))};
}

// The largest offset from a multiple of `unit` at which any line, or any band of a planar line,
// starts.
uint64_t worst_misalignment(const KernelParams& params, const StridedView& view, bool is_planar,
                            uint64_t unit) {
  const uint64_t common =
      std::gcd(unit, std::gcd(params.lines > 1 ? view.line : 0, is_planar ? view.band : 0));
  return unit - common + view.start % common;
}

// The shared memory that a tile may use. Every GPU offers 48 KiB, and using more is faster only
// while three blocks still fit on a multiprocessor.
uint64_t room_for_tile(uint64_t max_shared_bytes) {
  return std::max(48 * kKiB, max_shared_bytes / 3 - kKiB);
}

// Works out the tile size, the layout in shared memory and the block size for one conversion. A
// lane is a thread's index among those that write neighbouring chunks of one run.
class TilePlanner {
 public:
  TilePlanner(const KernelParams& params, uint64_t chunk_length, uint64_t room)
      : params_(params),
        chunk_length_(chunk_length),
        room_(room),
        target_size_(element_size(params.target_format)),
        source_is_planar_(params.source.pixel == element_size(params.source_format)),
        target_is_planar_(params.target.pixel == target_size_),
        per_pixel_(target_is_planar_ ? 1 : params.bands),
        sector_(kSector / target_size_),
        halo_(divide_up(
            worst_misalignment(params, params.target, target_is_planar_, kSector) / target_size_,
            per_pixel_)) {}

  std::optional<TiledLaunch> plan() {
    const bool picks_few =
        !source_is_planar_ && params_.bands * uint64_t{2} * kSector <= params_.source.pixel;
    const bool has_tiny_lines = params_.lines > 1 && params_.pixels * params_.bands < kWarp;
    if (picks_few || has_tiny_lines || per_pixel_ > kMaxBandsInRun) return std::nullopt;
    choose_tile();
    while (pixels_ > sector_ && shared_bytes() > room_) pixels_ -= sector_;
    const uint64_t pixel_tiles = divide_up(params_.pixels + halo_, pixels_);
    const uint64_t band_tiles = divide_up(params_.bands, bands_);
    if (shared_bytes() > room_ || pixel_tiles > INT32_MAX || band_tiles > kMaxBandTiles) {
      return std::nullopt;
    }
    const uint64_t lanes = target_is_planar_ ? lanes_in_a_band() : lanes_in_pixels();
    return TiledLaunch{
        .tiling = {.pixels = static_cast<uint32_t>(pixels_),
                   .halo = static_cast<uint32_t>(halo_),
                   .bands = static_cast<uint32_t>(bands_),
                   .table = static_cast<uint32_t>(staged_bytes()),
                   .row_bytes = static_cast<uint32_t>(source_is_planar_ ? row_bytes() : 0),
                   .row_lanes = divisor(row_bytes() / kPiece),
                   .chunk_lanes = divisor(lanes),
                   .per_pixel = divisor(per_pixel_),
                   .place_step = static_cast<uint32_t>(
                       lanes * chunk_length_ / per_pixel_ * params_.source.pixel + lanes * gap()),
                   .gap = static_cast<uint32_t>(gap()),
                   .between_gaps = gap() == 0
                                       ? Divisor{0, 0}
                                       : divisor(chunk_length_ * params_.source.pixel / kPiece)},
        .target_is_planar = target_is_planar_,
        .tiles = {static_cast<uint32_t>(pixel_tiles), static_cast<uint32_t>(band_tiles)},
        .threads = static_cast<uint32_t>(threads_for(lanes)),
        .shared_bytes = static_cast<uint32_t>(shared_bytes())};
  }

 private:
  bool splits_pixels() const { return !source_is_planar_ && target_is_planar_; }
  bool has_real_references() const {
    return params_.terms != 0 && params_.reference_format != CUVIS_CUDA_FORMAT_UINT16;
  }

  // The sizes of tiles, blocks and strands below are those that were fastest on an H200.
  uint64_t tile_bytes() const {
    if (splits_pixels()) {
      // Long runs of the target are faster than many small blocks, so these tiles are large.
      const uint64_t pixel = params_.source.pixel;
      const uint64_t wanted = std::max<uint64_t>(std::bit_ceil(8 * kKiB / pixel), 128);
      return pixel * std::min(wanted, std::bit_floor(room_ * 7 / 8 / pixel));
    }
    if (!source_is_planar_) return 32 * kKiB;
    if (target_is_planar_) return 8 * kKiB;
    return std::clamp(params_.bands * kCacheLine, 24 * kKiB, 32 * kKiB);
  }

  uint64_t max_threads() const {
    if (!splits_pixels()) return !source_is_planar_ && params_.terms == 0 ? 512 : 256;
    // Longer chunks and wider references take more registers.
    if (has_real_references() && chunk_length_ == 8) return 192;
    const bool is_light = !has_real_references() && chunk_length_ <= 4;
    if (is_light && tile_bytes() > 48 * kKiB) return 512;
    return std::clamp<uint64_t>(tile_bytes() / 48, 192, 384);
  }

  // A tile has all the bands if either side keeps a pixel's bands together.
  void choose_tile() {
    const bool splits_bands = source_is_planar_ && target_is_planar_;
    const uint64_t rows = source_is_planar_ && !splits_bands ? params_.bands : 1;
    uint64_t fitting = tile_bytes() / (rows * params_.source.pixel);
    if (source_is_planar_) fitting = std::min(fitting, kMaxRowBytes / params_.source.pixel);
    fitting = std::max(fitting, kWarp);

    // Round runs to whole cache lines, unless that shrinks the tile or pads the line by much. The
    // step stays a power of two, so that a tile is always a whole number of sectors.
    const uint64_t line = params_.pixels + halo_;
    uint64_t step = kCacheLine / std::min(target_size_, std::bit_floor(params_.source.pixel));
    while (step > sector_ && (fitting % step > fitting / 4 || step > line / 8)) step /= 2;
    const uint64_t tiles = divide_up(line, fitting / step * step);
    pixels_ = round_up(divide_up(line, tiles), step);

    bands_ = params_.bands;
    if (!splits_bands) return;
    const uint64_t max_bands = std::max<uint64_t>(tile_bytes() / (row_bytes() + kPiece), 1);
    bands_ = divide_up(bands_, divide_up(bands_, max_bands));
  }

  uint64_t row_bytes() const {
    const uint64_t size = element_size(params_.source_format);
    return round_up((halo_ + pixels_) * params_.source.pixel + kPiece - size, kPiece);
  }

  // Whether there would be many bank conflicts. Neighbouring lanes gather from pixels that are a
  // chunk length apart, which may all map to a few banks of shared memory.
  bool has_bank_conflicts(uint64_t lanes) const {
    return lanes * std::gcd(chunk_length_ * params_.source.pixel, kBanksBytes) > 4 * kBanksBytes;
  }

  // Padding between those pixels avoids the conflicts, but it must not fall inside a chunk or a
  // piece.
  bool can_have_gaps() const {
    return chunk_length_ * params_.source.pixel % (2 * kPiece) == 0 &&
           worst_misalignment(params_, params_.target, true, chunk_length_ * target_size_) == 0 &&
           worst_misalignment(params_, params_.source, false, kPiece) == 0;
  }

  uint64_t gap() const {
    return splits_pixels() && has_bank_conflicts(lanes_in_a_band()) && can_have_gaps() ? kPiece : 0;
  }

  uint64_t staged_bytes() const {
    if (source_is_planar_) return bands_ * row_bytes() + bands_ / chunk_length_ * kPiece;
    return row_bytes() + (halo_ + pixels_) / chunk_length_ * gap();
  }

  uint64_t shared_bytes() const { return staged_bytes() + bands_ * sizeof(uint32_t); }

  uint64_t lanes_in_a_band() const {
    const uint64_t chunks = std::bit_ceil(pixels_ / chunk_length_);
    if (source_is_planar_) {
      uint64_t lanes = 16;
      while (lanes * 2 * bands_ <= max_threads()) lanes *= 2;
      return std::min(lanes, chunks);
    }
    // A strand has two chunks, or four where the references come from the cache.
    uint64_t lanes = std::clamp<uint64_t>(chunks / (has_real_references() ? 4 : 2), 1, 128);
    const uint64_t min_lanes = kWarp / chunk_length_;
    while (lanes > min_lanes && has_bank_conflicts(lanes) && !can_have_gaps()) lanes /= 2;
    return std::max(lanes, std::min<uint64_t>(chunks, 4));
  }

  // For an interleaved target. One lane per band covers a chunk length of whole pixels, so the
  // count is a multiple of the bands. It must also make a thread's step a whole number of sectors.
  uint64_t lanes_in_pixels() const {
    const uint64_t min_lanes = std::max<uint64_t>(std::lcm(bands_, sector_ / chunk_length_), 1);
    return min_lanes * std::max<uint64_t>(max_threads() / min_lanes, 1);
  }

  // The block size that spreads the strands evenly over as few rounds as possible.
  uint64_t threads_for(uint64_t lanes) const {
    const uint64_t strands = target_is_planar_ ? lanes * bands_ : lanes;
    uint64_t threads = divide_up(strands, divide_up(strands, max_threads()));
    if (source_is_planar_) threads = std::max(threads, row_bytes() / kPiece);
    return round_up(threads, target_is_planar_ ? std::max(lanes, kWarp) : kWarp);
  }

  const KernelParams& params_;
  uint64_t chunk_length_;
  uint64_t room_;
  uint64_t target_size_;
  bool source_is_planar_;
  bool target_is_planar_;
  uint64_t per_pixel_;
  uint64_t sector_;  // in elements
  uint64_t halo_;
  uint64_t pixels_ = 0;
  uint64_t bands_ = 0;
};

}  // namespace

std::optional<TiledLaunch> plan_tiles(const KernelParams& params, uint32_t chunk_length,
                                      uint64_t max_shared_bytes) {
  return TilePlanner(params, chunk_length, room_for_tile(max_shared_bytes)).plan();
}

}  // namespace cuvis_cuda::impl
