#pragma once

#include <cstdint>

#include "geometry/elements.hpp"

// The structs that the kernels share with the code that launches them. nvcc compiles this as C++17.
namespace cuvis_cuda::impl {

// An image in memory: the address of its first element, and its strides in bytes.
struct StridedView {
  uint64_t start = 0;  // 0 for a dark or white reference that is absent
  uint64_t line = 0;
  uint64_t pixel = 0;
  uint64_t band = 0;
};

// The scale and offset of one band, aligned so that a single load fetches both.
template <class Real>
struct alignas(2 * sizeof(Real)) BandTerms {
  Real scale;
  Real offset;
};

// The value that stands for no-data in each input, or NaN where no number does.
template <class Real>
struct NoDataValues {
  Real source;
  Real dark;
  Real white;
};

// The arguments of one launch of the conversion kernel. The dark and white references have the
// target's layout; one with a line stride of 0 has a single line, which applies to every line.
struct KernelParams {
  StridedView source;
  StridedView target;
  StridedView dark;
  StridedView white;
  // The bounds of the source's buffer. Aligned loads may pass the selected elements, but not these.
  uint64_t source_begin = 0;
  uint64_t source_end = 0;
  uint64_t source_reach = 0;  // bytes from a pixel's start to the last band that is read of it
  uint64_t lines = 0;
  uint64_t pixels = 0;
  uint32_t bands = 0;
  int32_t source_format = 0;
  int32_t target_format = 0;
  int32_t reference_format = 0;   // uint16, or that of the arithmetic
  uint64_t band_map = 0;          // address of each band's uint32_t source index, or 0
  uint64_t terms = 0;             // address of each band's BandTerms, or 0 to copy the bits
  Limits<float> narrow_limits{};  // the clamp within the target's range, for float arithmetic
  Limits<double> wide_limits{};   // the same for double arithmetic
  bool swaps_bytes = false;       // only when copying
  // Only when computing: an element that is no-data or NaN in any input becomes NaN in a float
  // target, and `marker` in an integer one.
  bool marks_no_data = false;
  uint32_t marker = 0;
  NoDataValues<float> narrow_no_data{};
  NoDataValues<double> wide_no_data{};
};

// The bytes that the GPU writes to memory as a unit. Writing part of a sector has to read it first.
constexpr uint32_t kSector = 32;
// The bytes that a thread loads at once when it reads a tile.
constexpr uint32_t kPiece = 16;
constexpr uint32_t kMaxThreads = 512;

// A divisor with its fixed-point reciprocal, to divide by multiplying. The result is exact while
// the dividend times the divisor is below 2^31.
struct Divisor {
  uint32_t value = 1;
  uint32_t reciprocal = 1U << 31U;
};

// How a launch is cut into tiles, one for each thread block. gpu/tiles.hpp explains the terms.
struct Tiling {
  uint32_t pixels = 0;
  uint32_t halo = 0;  // extra pixels that are read before the tile's own
  uint32_t bands = 0;
  uint32_t table = 0;       // offset in shared memory of the table of band offsets
  uint32_t row_bytes = 0;   // in shared memory; 0 unless the source is planar
  Divisor row_lanes;        // threads that read one row
  Divisor chunk_lanes;      // threads that write neighbouring chunks of one run
  Divisor per_pixel;        // elements that a run has of each pixel
  uint32_t place_step = 0;  // bytes in shared memory from a thread's chunk to its next
  // A tile of whole pixels may have a gap after each chunk's length of them.
  uint32_t gap = 0;            // bytes in a gap: kPiece, or 0
  Divisor between_gaps{0, 0};  // pieces between two gaps; the default makes quotients 0
};

// The elements that a thread writes at once: 16 bytes, unless they would take too many registers.
constexpr uint32_t chunk_length(uint64_t element_size, bool is_wide) {
  if (is_wide) return element_size == 1 ? 4 : 2;
  return element_size == 1 ? 8 : static_cast<uint32_t>(16 / element_size);
}

}  // namespace cuvis_cuda::impl
