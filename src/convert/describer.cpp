#include "convert/describer.hpp"

#include <algorithm>
#include <cmath>

#include "convert/references.hpp"
#include "convert/steps/descriptions.hpp"
#include "geometry/keys/values.hpp"
#include "image/band_match.hpp"
#include "image/header_keys.hpp"
#include "image/no_data.hpp"
#include "image/target_check.hpp"

namespace cuvis_cuda::impl {
namespace {

bool holds_every_value(int32_t target, int32_t source) {
  if (target == source) return true;
  if (element_size(target) <= element_size(source)) return false;
  if (target == CUVIS_CUDA_FORMAT_FLOAT32 || target == CUVIS_CUDA_FORMAT_FLOAT64) return true;
  return source == CUVIS_CUDA_FORMAT_UINT8 || source == CUVIS_CUDA_FORMAT_UINT16 ||
         (source == CUVIS_CUDA_FORMAT_INT16 && target == CUVIS_CUDA_FORMAT_INT32);
}

}  // namespace

Describer::Describer(Description planned, Selection selection, const Geometry& target,
                     Arithmetic arithmetic)
    : planned_(std::move(planned)),
      selection_(std::move(selection)),
      target_(target),
      arithmetic_(std::move(arithmetic)),
      keeps_values_(holds_every_value(target.format, planned_->geometry().format) &&
                    !arithmetic_.changes_values()),
      planned_result_(outcome_of(*planned_).result),
      planned_marking_(marking_of(*planned_)) {}

Describer::Outcome Describer::outcome_for(const Description& source,
                                          const Description& target) const {
  const std::lock_guard lock(mutex_);
  if (last_.outcome.result && last_.source == source && last_.target == target) {
    return last_.outcome;
  }
  const Description actual = with_planned_defaults(source);
  require_exposure_fits(*actual, *planned_, arithmetic_);
  Outcome outcome = outcome_of(*actual);
  if (target) {
    // If the target's no-data value is the marker, valid pixels must avoid that value even if the
    // source has no no-data.
    const bool states_marker =
        !keeps_values_ && is_integer_format(target_.format) &&
        no_data_of(*target) ==
            no_data_marker(target_.format, arithmetic_.minimum, arithmetic_.maximum);
    outcome.marking.is_on = outcome.marking.is_on || states_marker;
    // A target with the planned wavelengths needs no check: the source has already been compared
    // with the plan, with a tolerance from the spacing of all its bands and not only the selected
    // ones.
    if (target->wavelengths() != planned_result_->wavelengths()) {
      require_same_wavelengths({"the result", outcome.result->wavelengths()},
                               {"the target", target->wavelengths()});
    }
    if (!states_marker) require_same_no_data(*outcome.result, *target);
    require_same_unit(*actual, *outcome.result, *target);
    require_same_georeferencing(*outcome.result, *target);
    if (arithmetic_.steps) require_same_classes(*outcome.result, *target);
  }
  last_ = {source, target, outcome};
  return outcome;
}

// Fills in what a source lacks from the planned source: the wavelengths, and for a plain buffer
// also the sensor's keys. The planned source's georeferencing, time and comments belong to that one
// capture, and are never copied.
Describer::Description Describer::with_planned_defaults(const Description& source) const {
  const Geometry& geometry = planned_->geometry();
  if (!source) {
    return std::make_shared<ImageDescription>(geometry, planned_->wavelengths(),
                                              sensor_keys_of(*planned_));
  }
  if (source->wavelengths().empty()) {
    if (planned_->wavelengths().empty()) return source;
    return std::make_shared<ImageDescription>(geometry, planned_->wavelengths(), source->metadata(),
                                              source->comments());
  }
  require_same_wavelengths({"the source", source->wavelengths()},
                           {"the planned source", planned_->wavelengths()});
  if (planned_->wavelengths().empty()) require_references_fit(*source, arithmetic_);
  return source;
}

// Steps make NaN of valid values too, for which an integer result always needs its marker.
NoDataMarking Describer::marking_of(const ImageDescription& source) const {
  if (keeps_values_) return {};
  const auto no_data = no_data_of(source);
  return {no_data || arithmetic_.dark.no_data || arithmetic_.white.no_data ||
              (arithmetic_.steps && is_integer_format(target_.format)),
          no_data.value_or(NAN)};
}

// A source that states no unit has the planned one.
void Describer::require_planned_unit(const ImageDescription& source) const {
  const auto planned = arithmetic_.steps->assumed_unit;
  if (!planned || arithmetic_.white.image || source.find(kReflectanceKey) == nullptr) return;
  if (const double own = reflectance_unit_of(source); own != planned) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "the source's {} is {}, and the steps were planned for {}",
         kReflectanceKey, own, *planned);
  }
}

Describer::Outcome Describer::outcome_of(const ImageDescription& source) const {
  Metadata overrides;
  const NoDataMarking marking = marking_of(source);
  if (keeps_values_) {
    if (target_.format != source.geometry().format) overrides = no_data_key_when_widened(source);
  } else {
    if (marking.is_on) {
      const double marker =
          no_data_marker(target_.format, arithmetic_.minimum, arithmetic_.maximum);
      overrides.push_back({std::string(kNoDataKey), format_text("{}", marker)});
    }
    if (const auto factor = reflectance_factor(source)) {
      overrides.push_back({std::string(kReflectanceKey), format_text("{:.15g}", *factor)});
    }
  }
  if (arithmetic_.steps) {
    require_planned_unit(source);
    const auto selected =
        describe_part(source, selection_, selection_.geometry_in(target_), false, overrides);
    return {describe_after_steps(*selected, *arithmetic_.steps, target_), marking};
  }
  const auto result = describe_part(source, selection_, target_, keeps_values_, overrides);
  const bool keeps_classes = arithmetic_.scale.empty() && arithmetic_.offset.empty() &&
                             !arithmetic_.dark.image && !arithmetic_.white.image;
  return {keeps_classes ? result : without_classes(result), marking};
}

// Returns the value that means 100% in the result, or nullopt if the result is not reflectance or
// no single value does.
std::optional<double> Describer::reflectance_factor(const ImageDescription& source) const {
  const auto& scale = arithmetic_.scale;
  const auto is_zero = [](double number) { return number == 0; };
  if (arithmetic_.steps || std::ranges::adjacent_find(scale, std::not_equal_to()) != scale.end() ||
      !std::ranges::all_of(arithmetic_.offset, is_zero)) {
    return std::nullopt;
  }
  double factor = scale.empty() ? 1 : scale.front();
  if (!arithmetic_.white.image) {
    const std::string* own = source.find(kReflectanceKey);
    if (own == nullptr || arithmetic_.dark.image) return std::nullopt;
    factor *= envi::parse_number(envi::bare_value(*own)).value_or(0);
  }
  return factor > 0 && std::isfinite(factor) ? std::optional(factor) : std::nullopt;
}

}  // namespace cuvis_cuda::impl
