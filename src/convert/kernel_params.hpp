#pragma once

#include <cstdint>

#include "geometry/elements.hpp"

// What the kernels and the code that launches them agree on. nvcc reads it as C++17.
namespace cuvis_cuda::impl {

// Where an image's elements are: an address, and the bytes from one to the next along each axis.
struct StridedView {
  uint64_t start = 0;  // 0 for a reference that is not there
  uint64_t line = 0;
  uint64_t pixel = 0;
  uint64_t band = 0;
};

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

// One pass over the target. The references have its layout, and with a line stride of 0 one line.
struct KernelParams {
  StridedView source;
  StridedView target;
  StridedView dark;
  StridedView white;
  uint64_t source_begin = 0;  // what may be read around the source's elements
  uint64_t source_end = 0;
  uint64_t source_reach = 0;  // bytes from a pixel's start to the last band that is read of it
  uint64_t lines = 0;
  uint64_t pixels = 0;
  uint32_t bands = 0;
  int32_t source_format = 0;
  int32_t target_format = 0;
  int32_t reference_format = 0;   // uint16, or that of the arithmetic
  uint64_t band_map = 0;          // if not 0, a uint32_t for each band: the source's band
  uint64_t terms = 0;             // a BandTerms for each band, or 0 to copy the bits
  Limits<float> narrow_limits{};  // within what the target holds
  Limits<double> wide_limits{};
  bool swaps_bytes = false;  // only when copying
  // Only when computing: an element that is no-data or NaN in any input becomes NaN in a float
  // target, and `marker` in an integer one.
  bool marks_no_data = false;
  uint32_t marker = 0;
  NoDataValues<float> narrow_no_data{};
  NoDataValues<double> wide_no_data{};
};

// The unit in which the GPU writes memory. A write of part of one has to read it first.
constexpr uint32_t kSector = 32;
// The unit in which a tile is read.
constexpr uint32_t kPiece = 16;
constexpr uint32_t kMaxThreads = 512;

// Divides by multiplying, which is exact while the number times the divisor is below 2^31.
struct Divisor {
  uint32_t value = 1;
  uint32_t reciprocal = 1U << 31U;
};

// How a job is cut into tiles, one for each block; tiles.hpp explains them.
struct Tiling {
  uint32_t pixels = 0;
  uint32_t halo = 0;  // pixels before those
  uint32_t bands = 0;
  uint32_t table = 0;       // where in shared memory each band's place is noted
  uint32_t row_bytes = 0;   // in shared memory; 0 unless the source is planar
  Divisor row_lanes;        // threads that read one row
  Divisor chunk_lanes;      // threads that write neighbouring chunks of one run
  Divisor per_pixel;        // elements that a run has of each pixel
  uint32_t place_step = 0;  // bytes in shared memory from a thread's chunk to its next
  // A tile of whole pixels may have a gap after each chunk's length of them.
  uint32_t gap = 0;            // its bytes: a piece, or none
  Divisor between_gaps{0, 0};  // pieces; dividing by this default gives 0
};

// The elements that a thread writes at once: 16 bytes, unless they would take too many registers.
constexpr uint32_t chunk_length(uint64_t element_size, bool is_wide) {
  if (is_wide) return element_size == 1 ? 4 : 2;
  return element_size == 1 ? 8 : static_cast<uint32_t>(16 / element_size);
}

}  // namespace cuvis_cuda::impl
