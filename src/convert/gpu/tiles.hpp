#pragma once

#include "convert/arithmetic.hpp"

// A block copies a tile of the source, as it lies, to shared memory, and then writes the target in
// aligned chunks whose elements it gathers from there. So both sides move 16 bytes a thread,
// whatever the shape.
//
// An image is planar if a band's pixels lie side by side. A tile of a planar source has a row for
// each band, and otherwise one row of whole pixels. Likewise the target's part is a run for each
// band, or one run. Each run is shifted back to the start of a sector, so that no two blocks write
// to one; the halo holds the pixels that this needs.
//
// A Machine provides memory access and the thread's indices. It is the GPU in kernels.cu, and the
// CPU in the tests' simulated driver. A "place" is a byte offset in shared memory.
namespace cuvis_cuda::impl {

SHARED_WITH_GPU uint32_t operator/(uint32_t number, Divisor divisor) {
  return static_cast<uint32_t>(uint64_t{number} * divisor.reciprocal >> 31U);
}

// The part of the source that one block handles, and its copy in shared memory.
template <class Machine, uint32_t kChunkLength>
class Tile {
 public:
  SHARED_WITH_GPU Tile(const Machine& block_machine, const KernelParams& kernel_params,
                       const Tiling& block_tiling)
      : machine(block_machine), params(kernel_params), tiling(block_tiling) {
    first_pixel_ = uint64_t{machine.block_x()} * tiling.pixels - tiling.halo;
    first_band = machine.block_y() * tiling.bands;
    bands = params.bands - first_band < tiling.bands ? params.bands - first_band : tiling.bands;
    begin = machine.block_x() == 0 ? tiling.halo : 0;
    const uint64_t left = params.pixels - first_pixel_;
    end = left < tiling.halo + tiling.pixels ? static_cast<uint32_t>(left)
                                             : tiling.halo + tiling.pixels;
  }

  // The address of the tile's first pixel in the given image. For a line's first tile that lies
  // before the line, because of the halo.
  SHARED_WITH_GPU uint64_t origin_in(const StridedView& view) const {
    return view.start + machine.block_z() * view.line + first_pixel_ * view.pixel;
  }

  // The place of a band's first pixel. Further pixels follow every `params.source.pixel` bytes,
  // plus any gaps.
  SHARED_WITH_GPU uint32_t place_of(uint32_t band) const {
    return machine.template read_tile<uint32_t>(tiling.table + band * 4);
  }

  // Copies the tile to shared memory, and fills the table that place_of() reads.
  SHARED_WITH_GPU void read() const {
    const uint64_t origin = origin_in(params.source);
    const uint32_t bytes = end * static_cast<uint32_t>(params.source.pixel);
    if (origin >= params.source_begin + kPiece &&
        origin + params.source_reach + bytes + kPiece <= params.source_end) {
      read_pieces(origin, bytes, [&](uint32_t place, uint64_t address) {
        machine.copy_piece_to_tile(place, address);
      });
    } else {
      read_pieces(origin, bytes,
                  [&](uint32_t place, uint64_t address) { read_near_edge(place, address); });
    }
    ROLLED for (uint32_t band = machine.thread(); band < bands; band += machine.threads()) {
      const auto start = static_cast<uint32_t>(origin);
      const auto offset = static_cast<uint32_t>(offset_of(band));
      machine.write_tile(tiling.table + band * 4,
                         tiling.row_bytes != 0 ? place_of_row(band) + (start + offset) % kPiece
                                               : start % kPiece + offset);
    }
  }

  const Machine& machine;
  const KernelParams& params;
  const Tiling& tiling;
  uint32_t first_band;
  uint32_t bands;
  uint32_t begin;  // the tile's pixels in [begin, end) lie inside the image
  uint32_t end;

 private:
  // The byte offset of one of the tile's bands from a source pixel's address.
  SHARED_WITH_GPU uint64_t offset_of(uint32_t band) const {
    uint32_t in_source = first_band + band;
    if (params.band_map != 0)
      in_source = machine.template read<uint32_t>(params.band_map + uint64_t{in_source} * 4);
    return in_source * params.source.band;
  }

  // Neighbouring threads gather from rows that are a chunk length apart. The extra padding puts
  // those rows in different banks of shared memory.
  SHARED_WITH_GPU uint32_t place_of_row(uint32_t row) const {
    return row * tiling.row_bytes + row / kChunkLength * kPiece;
  }

  template <class Copy>
  SHARED_WITH_GPU void read_pieces(uint64_t origin, uint32_t bytes, Copy copy) const {
    if (tiling.row_bytes == 0) {
      const auto shift = static_cast<uint32_t>(origin % kPiece);
      ROLLED for (uint32_t place = machine.thread() * kPiece; place < shift + bytes;
                  place += machine.threads() * kPiece) {
        copy(place + place / kPiece / tiling.between_gaps * kPiece, origin - shift + place);
      }
      return;
    }
    const uint32_t rows_at_once = machine.threads() / tiling.row_lanes;
    uint32_t row = machine.thread() / tiling.row_lanes;
    const uint32_t offset = (machine.thread() - row * tiling.row_lanes.value) * kPiece;
    const auto read_row = [&](uint64_t address) {
      const auto shift = static_cast<uint32_t>(address % kPiece);
      if (offset < shift + bytes) copy(place_of_row(row) + offset, address / kPiece * kPiece);
    };
    if (row >= rows_at_once) return;
    if (params.band_map != 0) {
      ROLLED for (; row < bands; row += rows_at_once) read_row(origin + offset + offset_of(row));
      return;
    }
    const uint64_t step = rows_at_once * params.source.band;
    ROLLED for (uint64_t address = origin + offset + offset_of(row); row < bands;
                row += rows_at_once, address += step) {
      read_row(address);
    }
  }

  // Copies a piece that may extend past the source's buffer, without reading outside it.
  SHARED_WITH_GPU void read_near_edge(uint32_t place, uint64_t address) const {
    if (address + kPiece <= params.source_begin || address >= params.source_end) return;
    if (address >= params.source_begin && address + kPiece <= params.source_end) {
      return machine.copy_piece_to_tile(place, address);
    }
    ROLLED for (uint32_t byte = 0; byte < kPiece; ++byte) {
      if (address + byte >= params.source_begin && address + byte < params.source_end) {
        machine.write_tile(place + byte, machine.template read<uint8_t>(address + byte));
      }
    }
  }

  uint64_t first_pixel_;
};

// A strand is the series of chunks that one thread writes within one run. The chunks are spaced so
// that element i has the same band in all of them, and its place advances by a constant. A position
// counts the run's elements from the tile's first pixel.
template <uint32_t kChunkLength, bool kIsPlanar>
struct Strand {
  static constexpr uint32_t kLength = kChunkLength;

  // Calls the action with each of this thread's strands.
  template <class Tile, class Action>
  SHARED_WITH_GPU static void for_each(const Tile& tile, uint32_t element_size, Action action) {
    const uint32_t thread = tile.machine.thread();
    const uint32_t threads = tile.machine.threads();
    const Divisor lanes = tile.tiling.chunk_lanes;
    const uint64_t origin = tile.origin_in(tile.params.target);
    if constexpr (kIsPlanar) {
      const uint32_t lane = thread - thread / lanes * lanes.value;
      ROLLED for (uint32_t run = thread / lanes; run < tile.bands; run += threads / lanes) {
        action(Strand(tile, origin + (tile.first_band + run) * tile.params.target.band, run, lane,
                      element_size));
      }
    } else {
      ROLLED for (uint32_t lane = thread; lane < lanes.value; lane += threads) {
        action(Strand(tile, origin, 0, lane, element_size));
      }
    }
  }

  template <class Tile>
  SHARED_WITH_GPU Strand(const Tile& tile, uint64_t origin, uint32_t run, uint32_t lane,
                         uint32_t element_size)
      : target(origin), run_band(tile.first_band + run) {
    const Tiling& tiling = tile.tiling;
    const auto pixel_bytes = static_cast<uint32_t>(tile.params.source.pixel);
    const uint32_t per_pixel = kIsPlanar ? 1 : tiling.per_pixel.value;
    const uint32_t own = tiling.halo * per_pixel;
    const uint32_t shifted =
        own - (static_cast<uint32_t>(target) + own * element_size) % kSector / element_size;
    first = shifted + lane * kLength;
    step = tiling.chunk_lanes.value * kLength;
    begin = tile.begin * per_pixel;
    end = shifted + tiling.pixels * per_pixel;
    if (end > tile.end * per_pixel) end = tile.end * per_pixel;

    const uint32_t gaps = kIsPlanar ? first / kLength * tiling.gap : 0;
    uint32_t pixel = kIsPlanar ? first : first / tiling.per_pixel;
    uint32_t band = kIsPlanar ? run : first - pixel * per_pixel;
    UNROLLED for (uint32_t index = 0; index < kLength; ++index) {
      bands[index] = kIsPlanar ? run_band : band;
      places[index] = tile.place_of(band) + gaps + pixel * pixel_bytes;
      if (kIsPlanar) {
        ++pixel;
      } else if (++band == per_pixel) {
        band = 0;
        ++pixel;
      }
    }
  }

  SHARED_WITH_GPU bool has(uint32_t position) const { return position >= begin && position < end; }
  SHARED_WITH_GPU bool is_whole(uint32_t chunk) const {
    return chunk >= begin && chunk + kLength <= end;
  }

  uint64_t target;  // the address of position 0
  uint32_t run_band;
  uint32_t first;  // the position of the first chunk
  uint32_t step;   // positions from one chunk to the next
  uint32_t begin;
  uint32_t end;
  uint32_t bands[kLength];
  uint32_t places[kLength];  // of the first chunk's elements
};

}  // namespace cuvis_cuda::impl
