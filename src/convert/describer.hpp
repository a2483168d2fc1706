#pragma once

#include <memory>
#include <mutex>

#include "convert/plan.hpp"

namespace cuvis_cuda::impl {

// Works out what a conversion's result is, from the description of each source that it runs on.
class Describer : Immovable {
 public:
  using Description = std::shared_ptr<const ImageDescription>;

  // What follows from one source and target.
  struct Outcome {
    Description result;
    Marking marking;
  };

  Describer(Description planned, Selection selection, const Geometry& target,
            Arithmetic arithmetic);

  // The result for the planned source.
  const ImageDescription& planned_result() const { return *planned_result_; }

  const Selection& selection() const { return selection_; }
  const Arithmetic& arithmetic() const { return arithmetic_; }

  // A plain buffer's description is null, as is the target's if the result is a new image. Throws
  // if the source has other wavelengths, or if the target's description is untrue of the result.
  Outcome outcome_for(const Description& source, const Description& target) const;

 private:
  // A channel's frames share one description, and so do its slots, so the last run's usually fits.
  struct LastRun {
    Description source;
    Description target;
    Outcome outcome;
  };

  Description completed(const Description& source) const;
  Outcome outcome_of(const ImageDescription& source) const;
  std::optional<double> reflectance_factor(const ImageDescription& source) const;

  Description planned_;
  Selection selection_;
  Geometry target_;
  Arithmetic arithmetic_;
  bool keeps_values_;
  Description planned_result_;
  mutable std::mutex mutex_;
  mutable LastRun last_;
};

}  // namespace cuvis_cuda::impl
