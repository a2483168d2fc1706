#include "convert/steps/program.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/bytes.hpp"

namespace cuvis_cuda::impl {
namespace {

// The parts that a sum over many bands is cut into.
constexpr uint64_t kParts = 8;
// A part of a SourceProjection has up to this many bands, since a longer sum loses more digits.
constexpr uint64_t kMaxSourcePartBands = 64;

// Whether the map looks like a fitted model's, whose bias cancels the data's mean. Its sums are
// then far smaller than their terms, and keep more digits if they are taken around a pivot.
bool gains_from_pivot(const LinearMap& map) {
  const auto has_bias = [](const WeightRow& row) { return row.bias != 0; };
  const auto is_dense = [&](const WeightRow& row) {
    return row.weights.empty() ||
           (row.weights.size() == map.inputs && std::ranges::count(row.weights, 0.0) == 0);
  };
  return map.inputs > kMinPartRows && std::ranges::any_of(map.rows, has_bias) &&
         std::ranges::all_of(map.rows, is_dense);
}

// Turns stages into operations, and gives each spectrum its rows in the tile.
class StepCompiler {
 public:
  StepCompiler(uint64_t bands, bool can_project_source)
      : source_bands_(bands), bands_(bands), can_project_source_(can_project_source) {}

  // Compiles the first stage, or the first two together. Returns how many it took.
  size_t add(std::span<const Stage> stages) {
    const Stage& stage = stages.front();
    switch (stage.kind) {
      case Stage::Kind::kLinear:
        add_linear(stage.map, gains_from_pivot(stage.map) ? Mode::kCentred : Mode::kPlain);
        break;
      case Stage::Kind::kSnv:
        return add_normalization(Mode::kSnv, stages.subspan(1));
      case Stage::Kind::kL2:
        return add_normalization(Mode::kL2, stages.subspan(1));
      case Stage::Kind::kMinMax:
        return add_normalization(Mode::kMinMax, {});
      case Stage::Kind::kAbsorbance:
        add_with_number(Kind::kAbsorbance, stage.number);
        break;
      case Stage::Kind::kGamma:
        emit(Kind::kGamma);
        break;
      case Stage::Kind::kArcCosine:
        emit(Kind::kArcCosine);
        break;
      case Stage::Kind::kVoidConstant:
        emit(Kind::kVoidConstant);
        break;
      case Stage::Kind::kDifference:
        add_reduction(Kind::kDifference, 0);
        break;
      case Stage::Kind::kArgmax:
        add_reduction(Kind::kArgmax, stage.number);
        break;
      case Stage::Kind::kArgmin:
        add_reduction(Kind::kArgmin, stage.number);
        break;
    }
    return 1;
  }

  CompiledSteps finish() {
    if (projection_.parts == 0) occupy(kFirstBandRow, source_bands_);
    CompiledSteps steps{{.operations = static_cast<uint32_t>(operations_.size()),
                         .rows = static_cast<uint32_t>(rows_),
                         .result_row = static_cast<uint32_t>(from_),
                         .results = static_cast<uint32_t>(bands_),
                         .projection = projection_}};
    const auto code = std::as_bytes(std::span(operations_));
    for (Operation& operation : operations_) operation.table += static_cast<uint32_t>(code.size());
    steps.program.projection.weights += static_cast<uint32_t>(code.size());
    steps.code.assign(code.begin(), code.end());
    steps.code.insert(steps.code.end(), tables_.begin(), tables_.end());
    // A chain that is only a first absorbance has no operation, and a program still needs an
    // address.
    steps.code.resize(std::max(steps.code.size(), sizeof(Operation)));
    steps.program.bytes = static_cast<uint32_t>(steps.code.size());
    return steps;
  }

 private:
  using Kind = Operation::Kind;
  using Mode = Operation::Mode;

  static uint16_t field(uint64_t number) { return static_cast<uint16_t>(number); }

  // Its table is whatever is stored next.
  Operation& emit(Kind kind, Mode mode = Mode::kPlain) {
    return operations_.emplace_back(Operation{.kind = kind,
                                              .mode = mode,
                                              .from = field(from_),
                                              .inputs = field(bands_),
                                              .table = static_cast<uint32_t>(tables_.size())});
  }

  template <class Value>
  void store(const Value& value) {
    const auto bytes = std::as_bytes(std::span(&value, 1));
    tables_.insert(tables_.end(), bytes.begin(), bytes.end());
  }

  void occupy(uint64_t first, uint64_t count) {
    rows_ = std::max(rows_, first + round_up(count, kRowGroup));
  }

  // Finds rows before or after the spectrum.
  uint16_t free_rows(uint64_t count) {
    const uint64_t first =
        kFirstBandRow + count <= from_ ? kFirstBandRow : from_ + round_up(bands_, kRowGroup);
    occupy(first, count);
    return field(first);
  }

  uint64_t part_rows() const {
    return std::max<uint64_t>(round_up(divide_up(bands_, kParts), kRowGroup), kMinPartRows);
  }
  uint64_t parts() const { return divide_up(bands_, part_rows()); }

  void add_with_number(Kind kind, double number) {
    emit(kind);
    store(static_cast<float>(number));
    tables_.resize(round_up(tables_.size(), alignof(WeightGroup)));
  }

  void add_reduction(Kind kind, double number) {
    add_with_number(kind, number);
    bands_ = 1;
  }

  void add_factors(Mode mode, uint64_t sums, uint64_t parts, uint64_t stride) {
    Operation& factors = emit(Kind::kFactors, mode);
    factors.from = field(sums);
    factors.inputs = field(parts);
    factors.outputs = field(bands_);
    factors.stride = field(stride);
  }

  // SNV and L2 shift and scale a whole spectrum, so they can be applied to a few weighted sums of
  // it instead. Then one pass over the bands gives both those and the statistics.
  size_t add_normalization(Mode mode, std::span<const Stage> next) {
    if (!next.empty() && next.front().kind == Stage::Kind::kLinear &&
        next.front().map.rows.size() <= kResultGroup) {
      add_linear(next.front().map, mode);
      return 2;
    }
    if (mode != Mode::kMinMax) emit(Kind::kPivot, mode);
    const uint16_t sums = free_rows(2 * parts());
    Operation& measure = emit(Kind::kMeasure, mode);
    measure.to = sums;
    measure.stride = field(part_rows());
    add_factors(mode, sums, parts(), 2);
    emit(Kind::kNormalize);
    return 1;
  }

  static bool normalizes(Mode mode) { return mode == Mode::kSnv || mode == Mode::kL2; }

  void add_linear(const LinearMap& map, Mode mode) {
    const uint64_t results = map.rows.size();
    const bool projects_source =
        can_project_source_ && operations_.empty() && results <= kResultGroup;
    if (mode != Mode::kPlain && !projects_source) emit(Kind::kPivot, mode);
    if (projects_source) {
      project_source(map, mode);
    } else if (normalizes(mode) || (results <= kResultGroup && parts() > 1)) {
      emit(Kind::kProject, mode).stride = field(part_rows());
      combine(mode, results, parts(), part_rows());
    } else {
      Operation& linear = emit(Kind::kLinear, mode);
      linear.to = free_rows(results);
      linear.outputs = field(results);
      from_ = linear.to;
    }
    store_weights(map, normalizes(mode));
    bands_ = results;
  }

  // Its weights are the first table.
  void project_source(const LinearMap& map, Mode mode) {
    const auto [first, end] = bands_of(map.rows, map.inputs, normalizes(mode));
    // The kernel reads whole groups of bands.
    const uint64_t count = std::min(round_up(end, kRowGroup), map.inputs) - first;
    const auto has_zeros = [&](const WeightRow& row) {
      return row.weights.size() != count || std::ranges::count(row.weights, 0.0) != 0;
    };
    const uint64_t parts =
        std::max<uint64_t>(std::bit_ceil(divide_up(count, kMaxSourcePartBands)), 4);
    projection_ = {.parts = static_cast<uint32_t>(parts),
                   .first = first,
                   .end = end,
                   .weights = kWeightGroupBytes,
                   .results = static_cast<uint32_t>(map.rows.size()),
                   .mode = mode,
                   .normalizes = normalizes(mode),
                   .has_zeros = std::ranges::any_of(map.rows, has_zeros)};
    combine(mode, map.rows.size(), parts, kMinPartRows);
  }

  void combine(Mode mode, uint64_t results, uint64_t parts, uint64_t stride) {
    occupy(from_, (parts - 1) * stride + kMinPartRows);
    if (normalizes(mode)) add_factors(mode, from_ + kResultGroup, parts, stride);
    Operation& operation = emit(Kind::kCombine, mode);
    operation.inputs = field(parts);
    operation.outputs = field(results);
    operation.stride = field(stride);
  }

  // The first band and the end of a WeightGroup.
  static std::pair<uint32_t, uint32_t> bands_of(std::span<const WeightRow> rows, uint64_t inputs,
                                                bool spans_all) {
    uint64_t first = spans_all ? 0 : inputs;
    uint64_t end = spans_all ? inputs : 0;
    for (const WeightRow& row : rows) {
      if (row.weights.empty()) continue;
      first = std::min(first, row.first / kRowGroup * kRowGroup);
      end = std::max(end, row.end());
    }
    return {end == 0 ? 0 : first, end};
  }

  // With `spans_all`, each group has weights for all bands, even where they are 0.
  void store_weights(const LinearMap& map, bool spans_all) {
    const uint64_t groups = divide_up(map.rows.size(), kResultGroup);
    std::vector<BandWeights> weights;
    for (uint64_t group = 0; group < groups; ++group) {
      auto rows = std::span(map.rows).subspan(group * kResultGroup);
      rows = rows.first(std::min<size_t>(rows.size(), kResultGroup));
      const auto [first, end] = bands_of(rows, map.inputs, spans_all);
      store(WeightGroup{first, end,
                        static_cast<uint32_t>(groups * kWeightGroupBytes +
                                              weights.size() * sizeof(BandWeights))});
      for (size_t index = 0; index < kResultGroup; ++index)
        store(index < rows.size() ? terms_of(rows[index]) : ResultTerms{});
      for (uint64_t band = first; band < end; ++band) {
        BandWeights& own = weights.emplace_back();
        for (size_t index = 0; index < rows.size(); ++index)
          own.of[index] = static_cast<float>(rows[index].at(band));
      }
    }
    // A SourceProjection reads the weights of whole groups of bands.
    weights.resize(round_up(weights.size(), kRowGroup));
    for (const BandWeights& band : weights) store(band);
  }

  static ResultTerms terms_of(const WeightRow& row) {
    return {static_cast<float>(row.bias),
            static_cast<float>(std::accumulate(row.weights.begin(), row.weights.end(), 0.0))};
  }

  uint64_t from_ = kFirstBandRow;  // the spectrum's first row
  uint64_t source_bands_;
  uint64_t bands_;
  bool can_project_source_;
  SourceProjection projection_;
  uint64_t rows_ = 0;
  std::vector<Operation> operations_;
  std::vector<std::byte> tables_;
};

}  // namespace

CompiledSteps compile_steps(const Pipeline& pipeline, bool has_white, bool can_project_source) {
  std::span<const Stage> stages = pipeline.stages;
  const bool starts_with_absorbance = has_white && stages.front().kind == Stage::Kind::kAbsorbance;
  if (starts_with_absorbance) stages = stages.subspan(1);
  StepCompiler compiler(pipeline.inputs, can_project_source);
  while (!stages.empty()) stages = stages.subspan(compiler.add(stages));
  CompiledSteps steps = compiler.finish();
  steps.program.starts_with_absorbance = starts_with_absorbance;
  // A normalization cancels the logarithm's base. Without it a constant spectrum stays exactly so.
  SourceProjection& projection = steps.program.projection;
  if (starts_with_absorbance) projection.factor = projection.normalizes ? -1 : kAbsorbancePerOctave;
  return steps;
}

}  // namespace cuvis_cuda::impl
