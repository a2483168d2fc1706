#pragma once

#include <cstdint>

#include "convert/steps/operation.hpp"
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
// With steps they have the source's layout instead, and `terms` are those of the steps' results.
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
  // Only when computing: an element that is no-data or NaN in any input becomes NaN in a float
  // target, and `marker` in an integer one.
  bool marks_no_data = false;
  uint32_t marker = 0;
  NoDataValues<float> narrow_no_data{};
  NoDataValues<double> wide_no_data{};
  bool has_uniform_terms = false;  // all bands have the same
  BandTerms<float> first_terms{};  // a copy of the first band's, for the steps' kernel
  StepProgram steps;

  uint32_t target_bands() const { return steps.start == 0 ? bands : steps.results; }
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

// The part of an image that a thread of gpu/columns.hpp converts.
constexpr uint32_t kElementsPerThread = 4;
constexpr uint32_t kLinesPerThread = 8;

// An image that the steps' kernel reads.
struct StepInput {
  enum class Role : uint8_t { kDark, kSource, kWhite };

  StridedView view;
  uint64_t band_map = 0;
  int32_t format = 0;
  float no_data = 0;
  Role role = Role::kSource;
  uint8_t element_size = 0;
  // Whether four neighbouring bands of uint16 or float32 lie side by side and aligned, so that one
  // access moves them.
  bool is_packed = false;
};

// The steps' kernel has faster loops for a camera's usual inputs: uint16 counts and both
// references, with no number for no-data, no band map, and bands less than 4 GiB apart.
enum class StepReader : uint8_t {
  kGeneral,
  kCounts,        // the references are lines of float32
  kPackedCounts,  // likewise, and all inputs are packed
  kPackedCubes,   // the references are uint16, and all inputs are packed
};

// How a launch with steps is cut into tiles. gpu/step_kernel.hpp explains the terms.
struct StepTiling {
  uint32_t column_bits = 0;  // a tile has 2^this columns
  uint32_t slice_bits = 0;   // and each column 2^this threads
  uint32_t row_bytes = 0;
  uint32_t group_bytes = 0;       // from one group of rows to the next
  bool target_is_packed = false;  // as for an input, and in float32
  StepReader reader = StepReader::kGeneral;
  // Those that are present, in the order of their roles. One whose view starts at 0 ends the list.
  StepInput inputs[4];
};

// The lines that a column of such a tile spans.
constexpr uint32_t kColumnLines = 4;

// The elements that a thread writes at once: 16 bytes, unless they would take too many registers.
constexpr uint32_t chunk_length(uint64_t element_size, bool is_wide) {
  if (is_wide) return element_size == 1 ? 4 : 2;
  return element_size == 1 ? 8 : static_cast<uint32_t>(16 / element_size);
}

}  // namespace cuvis_cuda::impl
