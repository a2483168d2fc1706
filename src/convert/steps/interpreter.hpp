#pragma once

#include "convert/steps/operation.hpp"
#include "convert/steps/pack.hpp"
#include "cuvis_cuda/steps.h"

namespace cuvis_cuda::impl {

// Carries out one Operation on a column of a tile, which is a Pack of pixels. The GPU and the CPU
// compile this same code. On a GPU several threads share a column, and each does a slice of the
// work; on a CPU there is one slice.
//
// A Column has get(row), get(group, row in group), the same two set(), slice(), slices(), and
// read<Value>(offset) for the program's tables.
template <class Column>
class Interpreter {
 public:
  SHARED_WITH_GPU Interpreter(const Column& column, const Operation& operation)
      : column_(column), op_(operation) {}

  SHARED_WITH_GPU void run() const {
    switch (op_.kind) {
      case Kind::kProject:
        project();
        break;
      case Kind::kCombine:
        combine();
        break;
      case Kind::kLinear:
        apply_linear_map();
        break;
      case Kind::kMeasure:
        measure();
        break;
      case Kind::kNormalize:
        normalize();
        break;
      case Kind::kAbsorbance:
      case Kind::kGamma:
      case Kind::kArcCosine:
        map_values();
        break;
      default:
        if (column_.slice() == 0) run_unsliced();
    }
  }

 private:
  using Kind = Operation::Kind;
  using Mode = Operation::Mode;
  // NOLINTNEXTLINE(readability-redundant-typename): nvcc compiles this as C++17
  using Values = typename Column::Values;

  // What one pass over some bands adds up. The last two are taken only around a pivot.
  struct Sums {
    Values weighted[kResultGroup];
    Values plain;
    Values squares;
  };

  SHARED_WITH_GPU static Values all(float value) { return Values::of(value); }
  SHARED_WITH_GPU static uint32_t least(uint32_t a, uint32_t b) { return a < b ? a : b; }
  SHARED_WITH_GPU Values input(uint32_t index) const { return column_.get(op_.from + index); }
  SHARED_WITH_GPU float number() const { return column_.template read<float>(op_.table); }
  SHARED_WITH_GPU bool normalizes() const {
    return op_.mode == Mode::kSnv || op_.mode == Mode::kL2;
  }

  SHARED_WITH_GPU Values pivot_of_mode() const {
    return op_.mode == Mode::kPlain ? all(0) : column_.get(kPivotRow);
  }

  SHARED_WITH_GPU void run_unsliced() const {
    switch (op_.kind) {
      case Kind::kPivot:
        set_pivot();
        break;
      case Kind::kFactors:
        set_factors();
        break;
      case Kind::kVoidConstant:
        void_constant();
        break;
      case Kind::kDifference:
        take_difference();
        break;
      default:
        choose_class();
    }
  }

  // Calls the action with each of the inputs from `first`, a multiple of kRowGroup, up to `end`.
  template <class Action>
  SHARED_WITH_GPU void for_each_input(uint32_t first, uint32_t end, Action action) const {
    uint32_t group = (op_.from + first) / kRowGroup;
    ROLLED for (; first + kRowGroup <= end; first += kRowGroup, ++group) {
      UNROLLED for (uint32_t row = 0; row < kRowGroup; ++row) action(column_.get(group, row));
    }
    ROLLED for (uint32_t row = 0; first + row < end; ++row) action(column_.get(group, row));
  }

  // Calls the action with the index, the first input and the end of each of this slice's parts.
  template <class Action>
  SHARED_WITH_GPU void for_each_part(Action action) const {
    ROLLED for (uint32_t part = column_.slice(); part * op_.stride < op_.inputs;
                part += column_.slices()) {
      action(part, part * op_.stride, least((part + 1) * op_.stride, op_.inputs));
    }
  }

  SHARED_WITH_GPU void map_values() const {
    ROLLED for (uint32_t index = column_.slice(); index < op_.inputs; index += column_.slices()) {
      column_.set(op_.from + index, mapped(input(index)));
    }
  }

  SHARED_WITH_GPU Values mapped(const Values& values) const {
    if (op_.kind == Kind::kAbsorbance) {
      const float unit = number();
      return absorbance_of(unit == 1 ? values : divide(values, all(unit), all(1 / unit)));
    }
    const Values within_one = lesser_of(greater_of(values, all(-1)), all(1));
    if (op_.kind == Kind::kArcCosine)
      return each_lane([](float x) { return acosf(x); }, within_one);
    const auto gamma = [](float x) {
      // The exponent 1 / 2.4 is 1/3 + 1/12.
      const float root = cbrtf(x);
      return x <= 0.0031308F ? 12.92F * x : 1 + 1.055F * (root * sqrtf(sqrtf(root)) - 1);
    };
    return each_lane(gamma, greater_of(within_one, all(0)));
  }

  // The mean of eight bands, added in pairs so that it is exact for a constant spectrum.
  SHARED_WITH_GPU void set_pivot() const {
    const auto sample = [&](uint32_t index) { return input((2 * index + 1) * op_.inputs / 16); };
    const auto four = [&](uint32_t first) {
      return (sample(first) + sample(first + 1)) + (sample(first + 2) + sample(first + 3));
    };
    const Values mean = op_.mode == Mode::kL2 ? all(0) : (four(0) + four(4)) * all(0.125F);
    column_.set(kPivotRow, zero_unless_finite(mean));
  }

  SHARED_WITH_GPU void measure() const {
    for_each_part([&](uint32_t part, uint32_t first, uint32_t end) {
      Values one = all(0);
      Values other = all(0);
      if (op_.mode == Mode::kMinMax) {
        Values marks = all(0);
        one = other = input(first);
        for_each_input(first, end, [&](const Values& values) {
          one = lesser_of(one, values);
          other = greater_of(other, values);
          marks = marks + nan_unless_finite(values);
        });
        other = other + marks;
      } else {
        const Values pivot = column_.get(kPivotRow);
        for_each_input(first, end, [&](const Values& values) {
          const Values difference = values - pivot;
          one = one + difference;
          other = other + difference * difference;
        });
      }
      column_.set(op_.to + 2 * part, one);
      column_.set(op_.to + 2 * part + 1, other);
    });
  }

  SHARED_WITH_GPU void set_factors() const {
    Values one = input(0);
    Values other = input(1);
    ROLLED for (uint32_t part = 1; part < op_.inputs; ++part) {
      const Values next_one = input(part * op_.stride);
      const Values next_other = input(part * op_.stride + 1);
      if (op_.mode == Mode::kMinMax) {
        one = lesser_of(one, next_one);
        other = greater_of(other, next_other) + nan_unless_finite(next_other);
      } else {
        one = one + next_one;
        other = other + next_other;
      }
    }
    Values shift = all(0);
    Values divisor = other - one;
    if (op_.mode == Mode::kMinMax) {
      column_.set(kPivotRow, one);
    } else {
      if (op_.mode == Mode::kSnv) {
        const auto bands = static_cast<float>(op_.outputs);
        shift = one * all(1 / bands);
        other = (other - one * shift) * all(1 / (bands - 1));
      }
      divisor = each_lane([](float x) { return sqrtf(x); }, other);
    }
    divisor = each_lane([](float x) { return x > 0 ? x + x * 0 : NAN; }, divisor);
    column_.set(kShiftRow, shift);
    column_.set(kDivisorRow, divisor);
    column_.set(kReciprocalRow, all(1) / divisor);
  }

  SHARED_WITH_GPU void normalize() const {
    const Values pivot = column_.get(kPivotRow);
    const Values shift = column_.get(kShiftRow);
    const Values divisor = column_.get(kDivisorRow);
    const Values reciprocal = column_.get(kReciprocalRow);
    ROLLED for (uint32_t index = column_.slice(); index * kRowGroup < op_.inputs;
                index += column_.slices()) {
      const uint32_t group = op_.from / kRowGroup + index;
      Values values[kRowGroup];
      UNROLLED for (uint32_t row = 0; row < kRowGroup; ++row) values[row] = column_.get(group, row);
      UNROLLED for (uint32_t row = 0; row < kRowGroup; ++row) {
        column_.set(group, row, divide(values[row] - pivot - shift, divisor, reciprocal));
      }
    }
  }

  SHARED_WITH_GPU WeightGroup weight_group(uint32_t index) const {
    return column_.template read<WeightGroup>(op_.table + index * kWeightGroupBytes);
  }

  // Sums the inputs from `first` up to `end`, as far as the group has weights for them. With
  // kMeasures it also takes the sum and the sum of squares.
  template <bool kMeasures>
  SHARED_WITH_GPU Sums weigh(const WeightGroup& group, uint32_t first, uint32_t end) const {
    first = first < group.first ? group.first : first;
    end = least(end, group.end);
    const uint32_t start =
        op_.table + group.weights + (first - group.first) * uint32_t{sizeof(BandWeights)};
    const Values pivot = pivot_of_mode();

    Sums sums;
    sums.plain = sums.squares = all(0);
    UNROLLED for (Values& sum : sums.weighted) sum = all(0);
    auto weights = column_.template list_at<BandWeights>(start);
    for_each_input(first, end, [&](const Values& values) {
      const Values difference = values - pivot;
      const BandWeights& own = weights.next();
      UNROLLED for (uint32_t index = 0; index < kResultGroup; ++index) {
        sums.weighted[index] = sums.weighted[index] + difference * all(own.of[index]);
      }
      if constexpr (kMeasures) {
        sums.plain = sums.plain + difference;
        sums.squares = sums.squares + difference * difference;
      }
    });
    if constexpr (!kMeasures) {
      if (!is_all_finite(sums.weighted[0])) weigh_without_zeros(start, first, end, pivot, sums);
    }
    return sums;
  }

  // A NaN spreads through weights of 0 too, so the sums are then taken again without those.
  SHARED_WITH_GPU void weigh_without_zeros(uint32_t start, uint32_t first, uint32_t end,
                                           const Values& pivot, Sums& sums) const {
    UNROLLED for (Values& sum : sums.weighted) sum = all(0);
    auto weights = column_.template list_at<BandWeights>(start);
    ROLLED for (uint32_t band = first; band < end; ++band) {
      const Values difference = input(band) - pivot;
      const BandWeights& own = weights.next();
      UNROLLED for (uint32_t index = 0; index < kResultGroup; ++index) {
        if (own.of[index] != 0)
          sums.weighted[index] = sums.weighted[index] + difference * all(own.of[index]);
      }
    }
  }

  // The result for a spectrum that is the pivot in all bands. The weighted sum of the differences
  // from the pivot adds to it.
  SHARED_WITH_GPU Values result_at(const Values& pivot, uint32_t group, uint32_t index) const {
    const auto terms = column_.template read<ResultTerms>(op_.table + group * kWeightGroupBytes +
                                                          uint32_t{sizeof(WeightGroup)} +
                                                          index * uint32_t{sizeof(ResultTerms)});
    return pivot * all(terms.weight_sum) + all(terms.bias);
  }

  SHARED_WITH_GPU Values normalized_result_of(const Values& sum, uint32_t index) const {
    const auto terms = column_.template read<ResultTerms>(
        op_.table + uint32_t{sizeof(WeightGroup)} + index * uint32_t{sizeof(ResultTerms)});
    return divide(sum - column_.get(kShiftRow) * all(terms.weight_sum), column_.get(kDivisorRow),
                  column_.get(kReciprocalRow)) +
           all(terms.bias);
  }

  SHARED_WITH_GPU void apply_linear_map() const {
    ROLLED for (uint32_t group = column_.slice(); group * kResultGroup < op_.outputs;
                group += column_.slices()) {
      const uint32_t first = group * kResultGroup;
      // Calls the action with each result's index, and its group of rows and row in that.
      const auto for_each_result = [&](auto action) {
        UNROLLED for (uint32_t index = 0; index < kResultGroup; ++index) {
          if (index == kRowGroup && first + index >= op_.outputs) break;
          action(index, (op_.to + first) / kRowGroup + index / kRowGroup, index % kRowGroup);
        }
      };
      const WeightGroup weights = weight_group(group);
      const Values pivot = pivot_of_mode();
      for_each_result([&](uint32_t index, uint32_t rows, uint32_t row) {
        column_.set(rows, row, result_at(pivot, group, index));
      });
      ROLLED for (uint32_t band = weights.first; band < weights.end; band += kMaxSummedBands) {
        const Sums sums = weigh<false>(weights, band, band + kMaxSummedBands);
        for_each_result([&](uint32_t index, uint32_t rows, uint32_t row) {
          column_.set(rows, row, column_.get(rows, row) + sums.weighted[index]);
        });
      }
    }
  }

  SHARED_WITH_GPU void project() const {
    for_each_part([&](uint32_t /*part*/, uint32_t first, uint32_t end) {
      const uint32_t group = (op_.from + first) / kRowGroup;
      const auto store = [&](const Sums& sums) {
        UNROLLED for (uint32_t index = 0; index < kResultGroup; ++index) {
          column_.set(group + index / kRowGroup, index % kRowGroup, sums.weighted[index]);
        }
      };
      if (!normalizes()) return store(weigh<false>(weight_group(0), first, end));
      const Sums sums = weigh<true>(weight_group(0), first, end);
      store(sums);
      column_.set(group + kResultGroup / kRowGroup, 0, sums.plain);
      column_.set(group + kResultGroup / kRowGroup, 1, sums.squares);
    });
  }

  SHARED_WITH_GPU void combine() const {
    ROLLED for (uint32_t index = column_.slice(); index < op_.outputs; index += column_.slices()) {
      Values sum = input(index);
      for (uint32_t part = 1; part < op_.inputs; ++part)
        sum = sum + input(part * op_.stride + index);
      column_.set(op_.from + index, normalizes() ? normalized_result_of(sum, index)
                                                 : sum + result_at(pivot_of_mode(), 0, index));
    }
  }

  // The search ends at once for all but constant spectra.
  SHARED_WITH_GPU void void_constant() const {
    const Values level = input(0);
    Values marks = all(NAN);
    ROLLED for (uint32_t index = 1; index < op_.inputs; ++index) {
      marks = each_lane([](float mark, float x, float y) { return x == y ? mark : 0; }, marks,
                        level, input(index));
      if (is_all_finite(marks)) return;
    }
    ROLLED for (uint32_t index = 0; index < op_.inputs; ++index) {
      column_.set(op_.from + index, input(index) + marks);
    }
  }

  SHARED_WITH_GPU void take_difference() const {
    const Values ratio = (input(0) - input(1)) / (input(0) + input(1));
    column_.set(op_.from, ratio + nan_unless_finite(ratio));
  }

  SHARED_WITH_GPU void choose_class() const {
    const float sign = op_.kind == Kind::kArgmax ? 1 : -1;
    Values best = all(-INFINITY);
    Values choice = all(0);
    Values marks = all(0);
    ROLLED for (uint32_t index = 0; index < op_.inputs; ++index) {
      const Values score = input(index) * all(sign);
      const auto own = static_cast<float>(index);
      choice = each_lane([own](float old, float x, float y) { return x > y ? own : old; }, choice,
                         score, best);
      best = greater_of(best, score);
      marks = marks + nan_unless_finite(score);
    }
    const auto decide = [threshold = sign * number()](float chosen, float score, float mark) {
      const float if_valid = score < threshold ? CUVIS_CUDA_CLASS_NONE : chosen;
      return if_valid + mark;  // NaN becomes the marker, CUVIS_CUDA_CLASS_NO_DATA
    };
    column_.set(op_.from, each_lane(decide, choice, best, marks));
  }

  const Column& column_;
  const Operation& op_;
};

}  // namespace cuvis_cuda::impl
