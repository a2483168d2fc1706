#pragma once

#include <cstdint>

#include "geometry/elements.hpp"

// The instructions that the kernels of spectral steps interpret. nvcc compiles this as C++17.
//
// A kernel keeps the spectra of a few pixels in a tile, with a row for each band. Each operation
// works on rows of the tile, and is complete before the next begins. So that many threads can share
// a sum over the bands, the bands are cut into parts, whose sums the next operation adds up.
namespace cuvis_cuda::impl {

// A tile's first rows hold what several operations need of each spectrum. A normalization gives
// (x - pivot - shift) / divisor.
constexpr uint32_t kPivotRow = 0;
constexpr uint32_t kShiftRow = 1;
constexpr uint32_t kDivisorRow = 2;
constexpr uint32_t kReciprocalRow = 3;
constexpr uint32_t kFirstBandRow = 4;
// Each spectrum starts at a multiple of this many rows, and is padded to one.
constexpr uint32_t kRowGroup = 4;
// The results of a linear map that one thread computes together, from one pass over the bands.
constexpr uint32_t kResultGroup = 8;
// A longer sum of bands would lose more digits, so it is cut into several.
constexpr uint32_t kMaxSummedBands = 64;
// The rows that Operation::Kind::kProject writes for each part: those results, and two sums.
constexpr uint32_t kMinPartRows = kResultGroup + kRowGroup;

// One instruction. It reads `inputs` rows at `from`, and writes in place unless its kind says
// otherwise.
struct alignas(16) Operation {
  enum class Kind : uint8_t {
    kAbsorbance,  // the table holds the value that is 100%
    kGamma,
    kArcCosine,
    kDifference,
    kVoidConstant,
    kArgmax,  // the table holds the threshold
    kArgmin,
    // Sets the pivot to a value near the spectrum's mean, or for kL2 to 0. Sums of the differences
    // from it lose far less to rounding than sums of the values.
    kPivot,
    // For each part of `stride` bands, writes two rows at `to`: the sum and the sum of squares, or
    // for kMinMax the least and greatest value.
    kMeasure,
    // Sets the shift and the divisor for `outputs` bands, from `inputs` such pairs of rows, which
    // lie `stride` apart.
    kFactors,
    kNormalize,
    // Writes `outputs` rows at `to`. The table holds a WeightGroup for each kResultGroup of them.
    kLinear,
    // For one WeightGroup, overwrites each part of `stride` bands with its kResultGroup weighted
    // sums, and then the two rows of kMeasure.
    kProject,
    // Gives the `outputs` results from the `inputs` parts of kProject.
    kCombine,
  };
  // How the spectrum is treated before it is measured or weighted.
  enum class Mode : uint8_t { kPlain, kCentred, kSnv, kL2, kMinMax };

  Kind kind;
  Mode mode;
  uint16_t from;
  uint16_t to;
  uint16_t inputs;
  uint16_t outputs;
  uint16_t stride;
  uint32_t table;  // an offset in bytes from the first operation
};

// The bands that a group of results depends on, from a multiple of kRowGroup. In the table it is
// followed by each result's ResultTerms.
struct alignas(16) WeightGroup {
  uint32_t first;
  uint32_t end;
  // The offset from the operation's table to the BandWeights of `first`, which the others follow.
  uint32_t weights;
};

struct alignas(8) ResultTerms {
  float bias;
  float weight_sum;
};

struct alignas(16) BandWeights {
  float of[kResultGroup];
};

constexpr uint32_t kWeightGroupBytes = sizeof(WeightGroup) + kResultGroup * sizeof(ResultTerms);

// Turns a binary logarithm into an absorbance.
constexpr float kAbsorbancePerOctave = -0.30102999566F;

// A kPivot and a kProject that a GPU carries out as it reads the source, before the operations. A
// part has every `parts`th group of bands, and leaves its sums in kMinPartRows rows.
struct SourceProjection {
  uint32_t parts = 0;  // a power of two, or 0 if the whole spectrum goes into the tile
  uint32_t first = 0;  // as in a WeightGroup
  uint32_t end = 0;
  uint32_t weights = 0;  // an offset from the first operation, to which weights_offset() adds
  uint32_t results = 0;
  // For each calibrated value, or with a first absorbance for its binary logarithm.
  float factor = 1;
  Operation::Mode mode = Operation::Mode::kPlain;
  bool normalizes = false;
  bool has_zeros = false;  // among the results' weights for those bands
};

struct alignas(16) FourWeights {
  float of[4];
};

// Where a SourceProjection has the weights of four results, from `result`, for one band. `group`
// counts from its first band. Four parts read four neighbouring groups at once, so their weights
// lie side by side: in separate cache lines the loads take four times as long.
SHARED_WITH_GPU constexpr uint32_t weights_offset(uint32_t group, uint32_t row, uint32_t result) {
  constexpr uint32_t kSideBySide = 4;
  const uint32_t list = (group / kSideBySide * kRowGroup + row) * (kResultGroup / 4) + result / 4;
  return (list * kSideBySide + group % kSideBySide) * uint32_t{sizeof(FourWeights)};
}

// A first linear map whose results each depend on a few bands, as bins do, which a GPU applies as
// it reads the source. A term is the weighted sum of one group of bands, and has a row of the tile.
struct SourceTerms {
  uint32_t count = 0;  // 0 if the whole spectrum goes into the tile
  // Offsets from the first operation: to each term's FourWeights, and to its group's uint32_t.
  uint32_t weights = 0;
  uint32_t groups = 0;
};

// The steps of one launch: a list of operations in device memory, followed by their tables.
struct StepProgram {
  uint64_t start = 0;  // 0 for a conversion without steps
  uint32_t bytes = 0;
  uint32_t operations = 0;
  uint32_t rows = 0;  // of the tile
  uint32_t result_row = 0;
  uint32_t results = 0;
  // The first step is the absorbance of calibrated values, which is taken as the tile is filled.
  bool starts_with_absorbance = false;
  SourceProjection projection;
  SourceTerms terms;
};

}  // namespace cuvis_cuda::impl
