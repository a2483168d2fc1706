#pragma once

#include <memory>
#include <mutex>

#include "convert/plan.hpp"

namespace cuvis_cuda::impl {

// Derives the description of a conversion's result from that of each source, and checks it against
// the target's.
class Describer : Immovable {
 public:
  using Description = std::shared_ptr<const ImageDescription>;

  // The result's description and the handling of no-data, for one source and target.
  struct Outcome {
    Description result;
    NoDataMarking marking;
  };

  Describer(Description planned, Selection selection, const Geometry& target,
            Arithmetic arithmetic);

  const Description& planned_source() const { return planned_; }
  // The result for the planned source.
  const Description& planned_result() const { return planned_result_; }

  const NoDataMarking& planned_marking() const { return planned_marking_; }
  const Selection& selection() const { return selection_; }
  const Arithmetic& arithmetic() const { return arithmetic_; }

  // `source` is null for a plain buffer, and `target` for a plain buffer or a new image. Throws if
  // the source has other wavelengths than planned, or if the target's description contradicts the
  // result.
  Outcome outcome_for(const Description& source, const Description& target) const;

 private:
  // A cache of the last call. All frames of a channel share one description, and so do its slots,
  // so the next call usually hits it.
  struct LastRun {
    Description source;
    Description target;
    Outcome outcome;
  };

  Description with_planned_defaults(const Description& source) const;
  NoDataMarking marking_of(const ImageDescription& source) const;
  Outcome outcome_of(const ImageDescription& source) const;
  void require_planned_unit(const ImageDescription& source) const;
  std::optional<double> reflectance_factor(const ImageDescription& source) const;

  Description planned_;
  Selection selection_;
  Geometry target_;
  Arithmetic arithmetic_;
  bool keeps_values_;
  Description planned_result_;
  NoDataMarking planned_marking_;
  mutable std::mutex mutex_;
  mutable LastRun last_;
};

}  // namespace cuvis_cuda::impl
