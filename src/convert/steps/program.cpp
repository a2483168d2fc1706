#include "convert/steps/program.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/bytes.hpp"

namespace cuvis_cuda::impl {
namespace {

// The parts that a sum over many bands is cut into.
constexpr uint64_t kParts = 8;
// The most groups of bands that a result of SourceTerms depends on.
constexpr uint64_t kMaxTermsOfResult = 8;
constexpr uint64_t kTableAlignment = 128;  // a GPU's cache line

bool has_bias(const WeightRow& row) { return row.bias != 0; }

// Whether the map looks like a fitted model's, whose bias cancels the data's mean. Its sums are
// then far smaller than their terms, and keep more digits if they are taken around a pivot.
bool gains_from_pivot(const LinearMap& map) {
  const auto is_dense = [&](const WeightRow& row) {
    return row.weights.empty() ||
           (row.weights.size() == map.inputs && std::ranges::count(row.weights, 0.0) == 0);
  };
  return map.inputs > kMinPartRows && std::ranges::any_of(map.rows, has_bias) &&
         std::ranges::all_of(map.rows, is_dense);
}

// The first band and the end of a WeightGroup.
std::pair<uint32_t, uint32_t> bands_of(std::span<const WeightRow> rows, uint64_t inputs,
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

// The terms that each result has as SourceTerms, or 0 if another way is faster.
uint64_t terms_of_each_result(const LinearMap& map) {
  uint64_t terms = 1;
  for (const WeightRow& row : map.rows) {
    const auto [first, end] = bands_of(std::span(&row, 1), map.inputs, false);
    terms = std::max(terms, divide_up(end - first, kRowGroup));
  }
  // A SourceProjection reads each group once. The tile's linear map costs as much as a second read.
  const auto [first, end] = bands_of(map.rows, map.inputs, false);
  const uint64_t reads =
      divide_up(end - first, kRowGroup) * (map.rows.size() > kResultGroup ? 2 : 1);
  return terms <= kMaxTermsOfResult && terms * map.rows.size() <= reads ? terms : 0;
}

// Turns stages into operations, and gives each spectrum its rows in the tile.
class StepCompiler {
 public:
  StepCompiler(uint64_t bands, bool can_weigh_source)
      : source_bands_(bands), bands_(bands), can_weigh_source_(can_weigh_source) {}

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
    if (!has_weighed_source()) occupy(kFirstBandRow, source_bands_);
    // A first absorbance is no operation, and a program of only that still needs an address.
    const auto first_table = static_cast<uint32_t>(
        round_up(std::max<size_t>(operations_.size(), 1) * sizeof(Operation), kTableAlignment));
    for (Operation& operation : operations_) operation.table += first_table;
    for (uint32_t* offset : {&projection_.weights, &terms_.weights, &terms_.groups})
      *offset += first_table;
    CompiledSteps steps{{.bytes = first_table + next_offset(),
                         .operations = static_cast<uint32_t>(operations_.size()),
                         .rows = static_cast<uint32_t>(rows_),
                         .result_row = static_cast<uint32_t>(from_),
                         .results = static_cast<uint32_t>(bands_),
                         .projection = projection_,
                         .terms = terms_}};
    const auto code = std::as_bytes(std::span(operations_));
    steps.code.assign(code.begin(), code.end());
    steps.code.resize(first_table);
    steps.code.insert(steps.code.end(), tables_.begin(), tables_.end());
    return steps;
  }

 private:
  using Kind = Operation::Kind;
  using Mode = Operation::Mode;

  static uint16_t field(uint64_t number) { return static_cast<uint16_t>(number); }

  uint32_t next_offset() const { return static_cast<uint32_t>(tables_.size()); }
  void align_tables(uint64_t alignment) { tables_.resize(round_up(tables_.size(), alignment)); }
  bool has_weighed_source() const { return projection_.parts != 0 || terms_.count != 0; }

  // Its table is whatever is stored next.
  Operation& emit(Kind kind, Mode mode = Mode::kPlain) {
    return operations_.emplace_back(Operation{.kind = kind,
                                              .mode = mode,
                                              .from = field(from_),
                                              .inputs = field(bands_),
                                              .table = next_offset()});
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
    align_tables(alignof(WeightGroup));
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
    const bool weighs_source = can_weigh_source_ && operations_.empty() && !has_weighed_source();
    const uint64_t terms = weighs_source && mode == Mode::kPlain ? terms_of_each_result(map) : 0;
    if (terms != 0) {
      add_source_terms(map, terms);
    } else if (weighs_source && map.rows.size() <= kResultGroup) {
      add_source_projection(map, mode);
    } else {
      add_linear_in_tile(map, mode);
    }
    bands_ = map.rows.size();
  }

  void add_linear_in_tile(const LinearMap& map, Mode mode) {
    const uint64_t results = map.rows.size();
    if (mode != Mode::kPlain) emit(Kind::kPivot, mode);
    if (normalizes(mode) || (results <= kResultGroup && parts() > 1)) {
      emit(Kind::kProject, mode).stride = field(part_rows());
      combine(mode, results, parts(), part_rows());
    } else {
      Operation& linear = emit(Kind::kLinear, mode);
      linear.to = free_rows(results);
      linear.outputs = field(results);
      from_ = linear.to;
    }
    store_weights(map, normalizes(mode));
  }

  // All results' first terms come first, then all their second ones, and so on.
  void add_source_terms(const LinearMap& map, uint64_t terms) {
    const uint64_t results = map.rows.size();
    if (terms > 1 || std::ranges::any_of(map.rows, has_bias)) {
      emit_combine(Mode::kPlain, results, terms, results);
      store_result_terms(map);
    }
    occupy(from_, terms * results);
    std::vector<uint32_t> groups;
    terms_ = {.count = static_cast<uint32_t>(terms * results), .weights = next_offset()};
    for (uint64_t term = 0; term < terms; ++term) {
      for (const WeightRow& row : map.rows) {
        const uint64_t group = row.first / kRowGroup + term;
        FourWeights weights{};
        for (uint64_t index = 0; index < kRowGroup; ++index)
          weights.of[index] = static_cast<float>(row.at(group * kRowGroup + index));
        store(weights);
        groups.push_back(static_cast<uint32_t>(std::min(group, (map.inputs - 1) / kRowGroup)));
      }
    }
    terms_.groups = next_offset();
    for (const uint32_t group : groups) store(group);
    align_tables(alignof(WeightGroup));
  }

  void add_source_projection(const LinearMap& map, Mode mode) {
    const auto [first, end] = bands_of(map.rows, map.inputs, normalizes(mode));
    // The kernel reads whole groups of bands.
    const uint64_t count = std::min(round_up(end, kRowGroup), map.inputs) - first;
    const auto has_zeros = [&](const WeightRow& row) {
      return row.weights.size() != count || std::ranges::count(row.weights, 0.0) != 0;
    };
    const uint64_t parts = std::max<uint64_t>(std::bit_ceil(divide_up(count, kMaxSummedBands)), 4);
    combine(mode, map.rows.size(), parts, kMinPartRows);
    store_result_terms(map);
    align_tables(kTableAlignment);
    projection_ = {.parts = static_cast<uint32_t>(parts),
                   .first = first,
                   .end = end,
                   .weights = next_offset(),
                   .results = static_cast<uint32_t>(map.rows.size()),
                   .mode = mode,
                   .normalizes = normalizes(mode),
                   .has_zeros = std::ranges::any_of(map.rows, has_zeros)};
    std::vector<FourWeights> weights(round_up(count, 4 * kRowGroup) * kResultGroup / 4);
    for (uint32_t result = 0; result < map.rows.size(); ++result) {
      for (uint32_t band = 0; band < count; ++band) {
        const uint32_t offset = weights_offset(band / kRowGroup, band % kRowGroup, result);
        weights[offset / sizeof(FourWeights)].of[result % 4] =
            static_cast<float>(map.rows[result].at(first + band));
      }
    }
    for (const FourWeights& four : weights) store(four);
  }

  void combine(Mode mode, uint64_t results, uint64_t parts, uint64_t stride) {
    occupy(from_, (parts - 1) * stride + kMinPartRows);
    if (normalizes(mode)) add_factors(mode, from_ + kResultGroup, parts, stride);
    emit_combine(mode, results, parts, stride);
  }

  void emit_combine(Mode mode, uint64_t results, uint64_t parts, uint64_t stride) {
    Operation& operation = emit(Kind::kCombine, mode);
    operation.inputs = field(parts);
    operation.outputs = field(results);
    operation.stride = field(stride);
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
    for (const BandWeights& band : weights) store(band);
  }

  // All that kCombine needs of a table.
  void store_result_terms(const LinearMap& map) {
    store(WeightGroup{});
    for (const WeightRow& row : map.rows) store(terms_of(row));
    align_tables(alignof(WeightGroup));
  }

  static ResultTerms terms_of(const WeightRow& row) {
    return {static_cast<float>(row.bias),
            static_cast<float>(std::accumulate(row.weights.begin(), row.weights.end(), 0.0))};
  }

  uint64_t from_ = kFirstBandRow;  // the spectrum's first row
  uint64_t source_bands_;
  uint64_t bands_;
  bool can_weigh_source_;
  SourceProjection projection_;
  SourceTerms terms_;
  uint64_t rows_ = 0;
  std::vector<Operation> operations_;
  std::vector<std::byte> tables_;
};

}  // namespace

CompiledSteps compile_steps(const Pipeline& pipeline, bool has_white, bool can_weigh_source) {
  std::span<const Stage> stages = pipeline.stages;
  const bool starts_with_absorbance = has_white && stages.front().kind == Stage::Kind::kAbsorbance;
  if (starts_with_absorbance) stages = stages.subspan(1);
  StepCompiler compiler(pipeline.inputs, can_weigh_source);
  while (!stages.empty()) stages = stages.subspan(compiler.add(stages));
  CompiledSteps steps = compiler.finish();
  steps.program.starts_with_absorbance = starts_with_absorbance;
  // A normalization cancels the logarithm's base. Without it a constant spectrum stays exactly so.
  SourceProjection& projection = steps.program.projection;
  if (starts_with_absorbance) projection.factor = projection.normalizes ? -1 : kAbsorbancePerOctave;
  return steps;
}

}  // namespace cuvis_cuda::impl
