#include "convert/references.hpp"

#include <algorithm>
#include <cmath>

#include "base/log.hpp"
#include "convert/calibration/certificate.hpp"
#include "convert/calibration/contrast.hpp"
#include "convert/calibration/effective_white.hpp"
#include "image/band_match.hpp"
#include "image/image.hpp"

namespace cuvis_cuda::impl {
namespace {

void require_white_for_its_terms(const GivenReferences& given, const WhiteTerms& terms) {
  if (given.white || terms.capture.image) return;
  for (const auto& [is_given, name] :
       {std::pair{static_cast<bool>(given.white_dark), "a white's dark"},
        {!given.white_reflectance.empty() || given.certificate_path, "a white's reflectance"},
        {!given.exposure_ratio.empty(), "an exposure ratio"}}) {
    if (is_given) fail(CUVIS_CUDA_ERROR_ARGUMENT, "{} is given, but no white reference", name);
  }
}

// Returns a factor for each selected band.
std::vector<double> selected_factors(const std::vector<double>& given, std::string_view name,
                                     const Geometry& scene, const Selection& selection) {
  if (given.size() != 1 && given.size() != scene.bands) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "the {} has {} numbers, and the scene {} bands; give one, or one for each band", name,
         grouped(given.size()), grouped(scene.bands));
  }
  std::vector<double> factors;
  for (const uint32_t band : selection.bands) {
    const double factor = factors.emplace_back(given[band % given.size()]);
    if (!std::isfinite(factor) || factor <= 0) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT, "the {} holds {}, which is not a finite number above 0", name,
           factor);
    }
  }
  return factors;
}

std::vector<double> certified_reflectance(const std::string& path,
                                          const std::vector<double>& wavelengths,
                                          const Selection& selection) {
  const Certificate certificate(path);
  if (wavelengths.empty()) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "the certificate {} needs wavelengths, and neither the scene nor the white has any; give "
         "the reflectance as one number for each band",
         path);
  }
  std::vector<double> reflectance;
  reflectance.reserve(selection.bands.size());
  for (const uint32_t band : selection.bands) {
    reflectance.push_back(certificate.reflectance_at(wavelengths[band]));
  }
  return reflectance;
}

void set_factors(const GivenReferences& given, const ImageDescription& scene,
                 const Selection& selection, WhiteTerms& terms) {
  if (given.certificate_path) {
    terms.reflectance = certified_reflectance(
        *given.certificate_path,
        scene.wavelengths().empty() ? terms.capture.wavelengths : scene.wavelengths(), selection);
  } else if (!given.white_reflectance.empty()) {
    terms.reflectance = selected_factors(given.white_reflectance, "white's reflectance",
                                         scene.geometry(), selection);
    if (const double most = std::ranges::max(terms.reflectance); most > kMaxWhiteReflectance) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT,
           "the white's reflectance holds {}, but it is a fraction; give {:g} for {:g}%", most,
           most / 100, most);
    }
  }
  if (!given.exposure_ratio.empty()) {
    terms.exposure_ratio =
        selected_factors(given.exposure_ratio, "exposure ratio", scene.geometry(), selection);
  }
}

// A ratio that was given for one white says nothing of a white with another exposure.
void require_ratio_still_holds(const Exposures& former, const WhiteTerms& terms) {
  if (terms.exposure_ratio.empty()) return;
  if (const auto change = difference_between(terms.capture.exposures, former)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "{} has {}, and the exposure ratio was given for a white with {}; give the ratio again",
         terms.capture.name, change->dividend->text, change->divisor->text);
  }
}

// Most of a dark frame is an offset that no exposure changes, so this is no reason to refuse.
void warn_of_other_exposure(const PreparedReference& dark, const Exposures& lit,
                            std::string_view lit_name) {
  if (const auto difference = difference_between(dark.exposures, lit)) {
    log_warning(format_text("{} has {}, and {} {}, so their dark currents differ", dark.name,
                            difference->dividend->text, lit_name, difference->divisor->text));
  }
}

int32_t stored_format_of(const PreparedReference& reference) {
  return reference.image ? description_of(*reference.image).geometry().format
                         : CUVIS_CUDA_FORMAT_UINT16;
}

void widen(PreparedReference& reference, int32_t format) {
  if (!reference.image || stored_format_of(reference) == format) return;
  Geometry geometry = description_of(*reference.image).geometry();
  geometry.format = format;
  auto wide = allocate_image(reference.image->device(), geometry);
  convert_now(*reference.image, Selection(geometry), *wide);
  reference.image = std::move(wide);
}

// Sets the white that the kernels take, and gives it and the dark one format.
void set_kernel_references(Arithmetic& arithmetic, int32_t float_format,
                           const ProgressCallback& progress) {
  WhiteTerms& terms = arithmetic.white_terms;
  if (corrects_white(terms)) {
    widen(arithmetic.dark, float_format);
    arithmetic.white = effective_white(arithmetic.dark, terms, float_format, progress);
    return;
  }
  // The steps' kernel has its fastest loops for lines of float32.
  const bool prefers_floats = arithmetic.steps && terms.capture.image &&
                              description_of(*terms.capture.image).geometry().height == 1;
  if (prefers_floats || stored_format_of(arithmetic.dark) != stored_format_of(terms.capture)) {
    widen(arithmetic.dark, float_format);
    widen(terms.capture, float_format);
  }
  arithmetic.white = terms.capture;
}

}  // namespace

void prepare_references(const GivenReferences& given, Device& device, const ImageDescription& scene,
                        const Selection& selection, const Geometry& target,
                        const ProgressCallback& progress, Arithmetic& arithmetic) {
  const Geometry& whole = scene.geometry();
  WhiteTerms& terms = arithmetic.white_terms;
  require_white_for_its_terms(given, terms);
  const bool keeps_some = arithmetic.dark.image || terms.capture.image;
  const Exposures former_white = terms.capture.exposures;
  ReferenceBuilder dark(given.dark, "dark", whole, given.always_averages, arithmetic.dark);
  ReferenceBuilder white(given.white, "white", whole, given.always_averages, terms.capture);
  ReferenceBuilder white_dark(given.white_dark, "white's dark", whole, given.always_averages,
                              terms.dark);
  require_references_fit(scene, arithmetic);
  if (given.exposure_ratio.empty()) require_ratio_still_holds(former_white, terms);
  set_factors(given, scene, selection, terms);
  require_exposure_fits(scene, scene, arithmetic);
  if (given.dark) warn_of_other_exposure(arithmetic.dark, exposures_of(scene), "the scene");
  if (given.white_dark) warn_of_other_exposure(terms.dark, terms.capture.exposures, "the white");

  const std::array builders{&dark, &white, &white_dark};
  for (ReferenceBuilder* builder : builders) builder->average_and_broadcast(device, progress);
  // A crop may lie in a masked border, so the whole references are compared where they are at hand.
  if (given.white && !keeps_some) {
    require_white_above_dark((given.white_dark ? white_dark : dark).lines(), white.lines(), whole,
                             progress);
  }
  Geometry geometry = target;
  geometry.format = needs_wide_arithmetic(whole.format, target.format) ? CUVIS_CUDA_FORMAT_FLOAT64
                                                                       : CUVIS_CUDA_FORMAT_FLOAT32;
  for (const ReferenceBuilder* builder : builders) {
    builder->lay_out(device, selection, geometry, progress);
  }
  if (terms.capture.image && keeps_some) {
    require_white_above_dark(ReferenceLines(terms.dark.image ? terms.dark : arithmetic.dark),
                             ReferenceLines(terms.capture), geometry, progress);
  }
  set_kernel_references(arithmetic, geometry.format, progress);
}

// Without the source's wavelengths, the references can still be compared with each other.
void require_references_fit(const ImageDescription& source, const Arithmetic& arithmetic) {
  NamedWavelengths expected{"the scene", source.wavelengths()};
  for (const PreparedReference* reference :
       {&arithmetic.dark, &arithmetic.white_terms.capture, &arithmetic.white_terms.dark}) {
    const NamedWavelengths own{reference->name, reference->wavelengths};
    require_same_wavelengths(own, expected);
    if (expected.nanometres.empty()) expected = own;
  }
}

// A ratio that the caller gave holds for the planned source's exposure, whatever the headers
// suggest. For a source with another exposure it holds only if the headers agree with it.
void require_exposure_fits(const ImageDescription& source, const ImageDescription& planned,
                           const Arithmetic& arithmetic) {
  const WhiteTerms& terms = arithmetic.white_terms;
  if (terms.capture.exposures.empty() && terms.exposure_ratio.empty()) return;
  const Exposures own = exposures_of(source);
  const auto suggested = ratios_between(terms.capture.exposures, own);
  if (terms.exposure_ratio.empty()) {
    const auto difference = difference_between(terms.capture.exposures, own);
    if (!difference) return;
    const auto other = std::ranges::find_if_not(suggested, [&](const auto& ratio) {
      return is_same_ratio(ratio.value, difference->value);
    });
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "the exposures differ: {} has {}, and the scene {}; give the exposure ratio, white over "
         "scene, which the headers suggest is {:.6g}{}",
         terms.capture.name, difference->dividend->text, difference->divisor->text,
         difference->value,
         other == suggested.end()
             ? ""
             : format_text(" for the bands of {}, and {:.6g} for those of {}",
                           difference->dividend->name, other->value, other->dividend->name));
  }
  const Exposures as_planned = exposures_of(planned);
  const auto change = difference_between(own, as_planned);
  const auto is_suggested = [&](double given) {
    return std::ranges::any_of(
        suggested, [&](const auto& ratio) { return is_same_ratio(ratio.value, given); });
  };
  if (!change || std::ranges::all_of(terms.exposure_ratio, is_suggested)) return;
  fail(CUVIS_CUDA_ERROR_ARGUMENT,
       "the source has {}, and the exposure ratio was given for {}; plan a conversion for this "
       "exposure",
       change->dividend->text, change->divisor->text);
}

}  // namespace cuvis_cuda::impl
