// The part of Conversion that replaces references and finds flags.
#include "convert/conversion.hpp"
#include "image/image.hpp"
#include "image/no_data.hpp"
#include "memory/transfer/transfer.hpp"

namespace cuvis_cuda::impl {
namespace {

// The result's format, scale and keys were chosen for the kind of calibration that was planned.
void require_same_calibration(const GivenReferences& given, const Arithmetic& planned) {
  if (planned.white.image || (!given.white && (planned.dark.image || !given.dark))) return;
  fail(CUVIS_CUDA_ERROR_ARGUMENT,
       "the conversion was planned without a {0} reference, and one would change what its results "
       "mean; plan a new conversion with the {0}",
       given.white ? "white" : "dark");
}

}  // namespace

Conversion::Planned::Planned(Device& device, const Describer::Description& source,
                             const Selection& selection, const Geometry& target,
                             const Arithmetic& arithmetic)
    : plan(device, source->geometry(), selection, target, arithmetic),
      describer(source, selection, target, arithmetic) {}

void Conversion::Planned::fence_contexts() const {
  plan.fence_contexts();
  const std::lock_guard lock(flagger_mutex);
  if (flagger) flagger->fence_contexts();
}

Conversion::PlannedInUse::PlannedInUse(const Conversion& conversion) {
  const std::lock_guard lock(conversion.planned_mutex_);
  planned_ = conversion.planned_;
}

Conversion::PlannedInUse::~PlannedInUse() {
  if (planned_->is_replaced) planned_->fence_contexts();
}

void Conversion::fence_contexts() const { PlannedInUse(*this)->fence_contexts(); }

// The new references go into new memory, so kernels on any stream can go on reading the old.
void Conversion::set_references(GivenReferences references) {
  const std::lock_guard one_at_a_time(replacing_mutex_);
  const PlannedInUse former(*this);
  const Describer::Description& source = former->describer.planned_source();
  const Selection& selection = former->describer.selection();
  const Geometry& target = result_->geometry();
  Arithmetic arithmetic = former->describer.arithmetic();
  require_same_calibration(references, arithmetic);
  references.always_averages = always_averages_;
  prepare_references(references, device_, *source, selection,
                     reference_geometry(source_, selection, target, arithmetic), progress_,
                     arithmetic);

  auto next = std::make_shared<Planned>(device_, source, selection, target, arithmetic);
  if (is_integer_format(target.format) && !no_data_of(*result_) &&
      no_data_of(*next->describer.planned_result())) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "a new reference has a data ignore value, and the {} result was planned without one; plan "
         "a new conversion",
         format_name(target.format));
  }
  const std::lock_guard lock(planned_mutex_);
  planned_ = std::move(next);
  former->is_replaced = true;
}

std::shared_ptr<Buffer> Conversion::run_flags(const Buffer& source, CUstream stream) const {
  check_operand(source, source_, "source");
  const PlannedInUse planned(*this);
  const Describer& describer = planned->describer;
  const auto [result, marking] = describer.outcome_for(source.parts().description, nullptr);
  {
    const std::lock_guard lock(planned->flagger_mutex);
    if (!planned->flagger) {
      planned->flagger =
          std::make_unique<Flagger>(device_, source_, describer.selection(), result->geometry(),
                                    describer.arithmetic(), saturation_);
    }
  }
  await_if_pinned(source.whole().pinned, stream);
  auto flags = allocate_image(device_, backend_, describe_flags(*result));
  planned->flagger->run(source.start(), flags->start(), stream, marking);
  return flags;
}

}  // namespace cuvis_cuda::impl
