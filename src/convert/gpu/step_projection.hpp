#pragma once

#include "convert/gpu/step_source.hpp"

namespace cuvis_cuda::impl {

// Carries out a SourceProjection for one thread. It adds up its slice of a column's bands in
// registers while it reads them, and leaves in the tile what Operation::Kind::kProject would.
class SourceProjector {
 public:
  template <class Machine, class Reader>
  SHARED_WITH_GPU static void read(const TileColumn<Machine>& column, const Reader& reader,
                                   const KernelParams& params) {
    SourceProjector projector(params.steps);
    projector.add_slice(column, reader);
    projector.store(column);
  }

 private:
  using Mode = Operation::Mode;
  using Values = ColumnValues;

  SHARED_WITH_GPU explicit SourceProjector(const StepProgram& program)
      : projection_(program.projection), takes_logarithm_(program.starts_with_absorbance) {
    pivot_ = plain_ = squares_ = Values::of(0);
    UNROLLED for (Values& sum : weighted_) sum = Values::of(0);
  }

  // Turns -2 and -1 read two groups whose mean is the pivot, which is the same for all slices. They
  // are part of the loop so that the reader is compiled only once.
  template <class Column, class Reader>
  SHARED_WITH_GPU void add_slice(const Column& column, const Reader& reader) {
    const uint32_t first = projection_.first / kRowGroup + column.slice();
    const uint32_t end = (projection_.end + kRowGroup - 1) / kRowGroup;
    int32_t turn = projection_.mode == Mode::kSnv || projection_.mode == Mode::kCentred ? -2 : 0;
    uint32_t group = turn < 0 ? end / 4 : first;
    if (group >= end) return;
    auto loaded = reader.load(group);
    ROLLED for (; group < end; ++turn) {
      const uint32_t next =
          turn == -2 ? 3 * end / 4 : first + static_cast<uint32_t>(turn + 1) * column.slices();
      GroupValues rows;
      reader.calibrate(loaded, rows);
      loaded = reader.load(next < end ? next : group);
      if (takes_logarithm_) {
        UNROLLED for (Values& row : rows) row = quick_logarithm_of(row);
      }
      turn < 0 ? add_to_pivot(rows) : add(column, group * kRowGroup, rows);
      group = next;
    }
  }

  SHARED_WITH_GPU void add_to_pivot(const GroupValues& rows) {
    const Values sum = (rows[0] + rows[1]) + (rows[2] + rows[3]);
    pivot_ = pivot_ + zero_unless_finite(sum) * Values::of(0.125F * projection_.factor);
  }

  template <class Column>
  SHARED_WITH_GPU void add(const Column& column, uint32_t first_band, GroupValues& rows) {
    UNROLLED for (Values& row : rows) row = row * Values::of(projection_.factor) - pivot_;
    const uint32_t weights =
        projection_.weights + weights_offset((first_band - projection_.first) / kRowGroup, 0, 0);
    if (projection_.normalizes) {
      if (first_band + kRowGroup > projection_.end) {
        UNROLLED for (uint32_t row = 1; row < kRowGroup; ++row) {
          if (first_band + row >= projection_.end) rows[row] = Values::of(0);
        }
      }
      UNROLLED for (const Values& row : rows) {
        plain_ = plain_ + row;
        squares_ = squares_ + row * row;
      }
    } else if (projection_.has_zeros && !is_all_finite((rows[0] + rows[1]) + (rows[2] + rows[3]))) {
      return weigh<kResultGroup, true>(column, rows, weights);
    }
    projection_.results > kResultGroup / 2 ? weigh<kResultGroup, false>(column, rows, weights)
                                           : weigh<kResultGroup / 2, false>(column, rows, weights);
  }

  // kSkipsZeros keeps a NaN from spreading through weights of 0.
  template <uint32_t kResults, bool kSkipsZeros, class Column>
  SHARED_WITH_GPU void weigh(const Column& column, const GroupValues& rows, uint32_t weights) {
    UNROLLED for (uint32_t row = 0; row < kRowGroup; ++row) {
      UNROLLED for (uint32_t first = 0; first < kResults; first += 4) {
        const auto own = column.template read<FourWeights>(weights, weights_offset(0, row, first));
        UNROLLED for (uint32_t index = 0; index < 4; ++index) {
          Values& sum = weighted_[first + index];
          if (!kSkipsZeros || own.of[index] != 0) sum = sum + rows[row] * Values::of(own.of[index]);
        }
      }
    }
  }

  template <class Column>
  SHARED_WITH_GPU void store(const Column& column) const {
    const uint32_t first = (kFirstBandRow + column.slice() * kMinPartRows) / kRowGroup;
    UNROLLED for (uint32_t index = 0; index < kResultGroup; ++index) {
      // The logarithm of 0 is an infinity, but its absorbance is NaN.
      const Values& sum = weighted_[index];
      column.set(first + index / kRowGroup, index % kRowGroup,
                 takes_logarithm_ ? sum + nan_unless_finite(sum) : sum);
    }
    column.set(first + kResultGroup / kRowGroup, 0, plain_);
    column.set(first + kResultGroup / kRowGroup, 1, squares_);
    if (column.slice() == 0) column.set(kPivotRow, pivot_);
  }

  const SourceProjection& projection_;
  bool takes_logarithm_;
  Values pivot_;
  Values plain_;
  Values squares_;
  Values weighted_[kResultGroup];
};

}  // namespace cuvis_cuda::impl
