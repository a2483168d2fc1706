#pragma once

#include "convert/gpu/tiles.hpp"

// The second half of a tiled kernel: gathering chunks from the tile, converting them, and writing
// them to the target. tiles.hpp explains the terms.
namespace cuvis_cuda::impl {

// A few consecutive elements, packed into words so that the compiler loads or stores them with one
// instruction.
template <class Element, uint32_t kLength>
struct alignas(sizeof(Element) * kLength > 16 ? 16 : sizeof(Element) * kLength) Chunk {
  static constexpr uint32_t kSize = sizeof(Element);

  SHARED_WITH_GPU Element get(uint32_t index) const {
    const uint32_t byte = index * kSize;
    uint64_t bits = words[byte / 4] >> (byte % 4 * 8);
    if constexpr (kSize == 8) bits |= static_cast<uint64_t>(words[byte / 4 + 1]) << 32U;
    return bit_cast_to<Element>(static_cast<Bits<kSize>>(bits));
  }

  // Adds the element's bits, so the chunk must start as zeros and each element be set only once.
  SHARED_WITH_GPU void set(uint32_t index, Element element) {
    const uint32_t byte = index * kSize;
    const uint64_t bits{bit_cast_to<Bits<kSize>>(element)};
    words[byte / 4] += static_cast<uint32_t>(bits) << (byte % 4 * 8);
    if constexpr (kSize == 8) words[byte / 4 + 1] = static_cast<uint32_t>(bits >> 32U);
  }

  uint32_t words[kSize * kLength / 4];
};

template <class Machine, class Strand, class Element, uint32_t kLength>
SHARED_WITH_GPU void write_chunk(const Machine& machine, const Strand& strand, uint32_t position,
                                 const Chunk<Element, kLength>& chunk) {
  const uint64_t address = strand.target + uint64_t{position} * sizeof(Element);
  if (strand.is_whole(position)) return machine.write(address, chunk);
  UNROLLED for (uint32_t index = 0; index < kLength; ++index) {
    if (strand.has(position + index))
      machine.write(address + index * sizeof(Element), chunk.get(index));
  }
}

// Reads the dark and white references for a strand's chunks. Elements are zero if a reference is
// absent, and outside the strand.
template <class Element, uint32_t kLength>
class ReferenceReader {
 public:
  using Values = Chunk<Element, kLength>;
  struct Pair {
    Values dark;
    Values white;
  };

  template <class Tile, class Strand>
  SHARED_WITH_GPU ReferenceReader(const Tile& tile, const Strand& strand)
      : dark_(tile.origin_in(tile.params.dark) + strand.run_band * tile.params.dark.band),
        white_(tile.origin_in(tile.params.white) + strand.run_band * tile.params.white.band) {
    const uint64_t first = strand.first * sizeof(Element);
    are_aligned_ = ((tile.params.dark.start == 0 ? 0 : dark_ + first) |
                    (tile.params.white.start == 0 ? 0 : white_ + first)) %
                       alignof(Values) ==
                   0;
  }

  template <class Tile, class Strand>
  SHARED_WITH_GPU Pair read(const Tile& tile, const Strand& strand, uint32_t position) const {
    Pair pair{};
    const uint64_t offset = uint64_t{position} * sizeof(Element);
    const bool has_dark = tile.params.dark.start != 0;
    const bool has_white = tile.params.white.start != 0;
    const auto read_element = [&](uint32_t index) {
      const uint64_t at = offset + index * sizeof(Element);
      if (has_dark) pair.dark.set(index, tile.machine.template read<Element>(dark_ + at));
      if (has_white) pair.white.set(index, tile.machine.template read<Element>(white_ + at));
    };
    if (are_aligned_ && strand.is_whole(position)) {
      if (has_dark) pair.dark = tile.machine.template read_ahead<Values>(dark_ + offset);
      if (has_white) pair.white = tile.machine.template read_ahead<Values>(white_ + offset);
    } else if (sizeof(Element) == 4 && strand.is_whole(position)) {
      // A reference that was averaged to one line is often not aligned like the target.
      UNROLLED for (uint32_t index = 0; index < kLength; ++index) read_element(index);
    } else if (position < strand.end) {
      UNROLLED for (uint32_t index = 0; index < kLength; ++index) {
        if (strand.has(position + index)) read_element(index);
      }
    }
    return pair;
  }

 private:
  uint64_t dark_;
  uint64_t white_;
  bool are_aligned_;
};

// Writes a strand by copying its elements' bits, with the bytes swapped if requested.
template <uint32_t kTargetSize>
struct CopyWriter {
  static constexpr uint32_t kSize = kTargetSize;
  using Element = Bits<kSize>;
  static constexpr uint32_t kLength = chunk_length(kSize, false);

  template <class Tile, class Strand>
  SHARED_WITH_GPU static void write(const Tile& tile, const Strand& strand) {
    uint32_t moved = 0;
    ROLLED for (uint32_t position = strand.first; position < strand.end;
                position += strand.step, moved += tile.tiling.place_step) {
      Chunk<Element, kLength> chunk{};
      UNROLLED for (uint32_t index = 0; index < kLength; ++index) {
        chunk.set(index, tile.machine.template read_tile<Element>(strand.places[index] + moved));
      }
      write_chunk(tile.machine, strand, position, chunk);
    }
  }
};

// Writes a strand by calibrating and converting its elements. It branches on the source and target
// formats once per chunk, which keeps the number of kernels small. No-data handling is a template
// parameter, so that a source without no-data pays nothing for it.
template <uint32_t kTargetSize, class Real, class Reference, bool kMarks>
struct ComputeWriter {
  static constexpr uint32_t kSize = kTargetSize;
  static constexpr uint32_t kLength = chunk_length(kSize, sizeof(Real) == 8);
  template <class Element>
  static constexpr bool kCanOccur = sizeof(Real) == 8 || !kIsWide<Element>;

  template <class Tile, class Strand>
  SHARED_WITH_GPU static void write(const Tile& tile, const Strand& strand) {
    const auto& machine = tile.machine;
    const KernelParams& params = tile.params;
    const ReferenceReader<Reference, kLength> references(tile, strand);
    BandTerms<Real> terms[kLength];
    UNROLLED for (uint32_t index = 0; index < kLength; ++index) {
      terms[index] = machine.template read<BandTerms<Real>>(params.terms +
                                                            strand.bands[index] * sizeof terms[0]);
    }
    const auto convert = [&](uint32_t position, uint32_t moved, const auto& pair) {
      Real values[kLength] = {};
      gather(tile, strand, moved, values);
      if (params.white.start != 0) {
        UNROLLED for (uint32_t index = 0; index < kLength; ++index) {
          values[index] = calibrate<kMarks, Real>(values[index], pair.dark.get(index),
                                                  pair.white.get(index), params);
        }
      } else {
        UNROLLED for (uint32_t index = 0; index < kLength; ++index) {
          values[index] = subtract_dark<kMarks, Real>(values[index], pair.dark.get(index), params);
        }
      }
      UNROLLED for (uint32_t index = 0; index < kLength; ++index) {
        values[index] = scale_and_clamp(values[index], terms[index], params);
      }
      write_chunk(machine, strand, position, rounded(values, params));
    };

    // Both loops load the references of two chunks before using either, to overlap the latencies.
    uint32_t moved = 0;
    if constexpr (kMarks) {
      // This loop inlines `convert` only once, which halves the compile time of these kernels.
      auto pair = references.read(tile, strand, strand.first);
      ROLLED for (uint32_t position = strand.first; position < strand.end;
                  position += strand.step, moved += tile.tiling.place_step) {
        const auto next = references.read(tile, strand, position + strand.step);
        convert(position, moved, pair);
        pair = next;
      }
    } else {
      ROLLED for (uint32_t position = strand.first; position < strand.end;
                  position += 2 * strand.step, moved += 2 * tile.tiling.place_step) {
        const uint32_t next = position + strand.step;
        const auto first = references.read(tile, strand, position);
        const auto second = references.read(tile, strand, next);
        convert(position, moved, first);
        if (next < strand.end) convert(next, moved + tile.tiling.place_step, second);
      }
    }
  }

  template <class Tile, class Strand>
  SHARED_WITH_GPU static void gather(const Tile& tile, const Strand& strand, uint32_t moved,
                                     Real (&values)[kLength]) {
    with_element_of(tile.params.source_format, [&](auto sample) {
      using Element = decltype(sample);
      if constexpr (kCanOccur<Element>) {
        UNROLLED for (uint32_t index = 0; index < kLength; ++index) {
          values[index] =
              to_real<Real>(tile.machine.template read_tile<Element>(strand.places[index] + moved));
        }
      }
    });
  }

  SHARED_WITH_GPU static Chunk<Bits<kSize>, kLength> rounded(const Real (&values)[kLength],
                                                             const KernelParams& params) {
    Chunk<Bits<kSize>, kLength> chunk{};
    const uint32_t marker = kMarks ? params.marker : 0;
    with_element_of(params.target_format, [&](auto sample) {
      using Element = decltype(sample);
      if constexpr (kCanOccur<Element> && sizeof(Element) == kSize) {
        UNROLLED for (uint32_t index = 0; index < kLength; ++index) {
          chunk.set(index, bit_cast_to<Bits<kSize>>(from_real<Element>(values[index], marker)));
        }
      }
    });
    return chunk;
  }
};

}  // namespace cuvis_cuda::impl
