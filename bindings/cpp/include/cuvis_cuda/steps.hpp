/**
 * @file
 * Spectral steps: a chain of operations on each pixel's spectrum, for ConversionOptions::steps.
 */
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "owner.hpp"

namespace cuvis_cuda {

/** What a step does; see #cuvis_cuda_step_kind_t. */
enum class StepKind : int32_t {
  kAbsorbance = CUVIS_CUDA_STEP_ABSORBANCE,                       ///< `-log10(x)`.
  kMatrix = CUVIS_CUDA_STEP_MATRIX,                               ///< `values * x + bias`.
  kBin = CUVIS_CUDA_STEP_BIN,                                     ///< Means of neighbouring bands.
  kResample = CUVIS_CUDA_STEP_RESAMPLE,                           ///< To other wavelengths.
  kSavitzkyGolay = CUVIS_CUDA_STEP_SAVITZKY_GOLAY,                ///< Smooths or derives.
  kTrueColour = CUVIS_CUDA_STEP_TRUE_COLOUR,                      ///< To sRGB.
  kSnv = CUVIS_CUDA_STEP_SNV,                                     ///< Standard normal variate.
  kL2 = CUVIS_CUDA_STEP_L2,                                       ///< To length 1.
  kMinMax = CUVIS_CUDA_STEP_MIN_MAX,                              ///< To the range 0 to 1.
  kNormalizedDifference = CUVIS_CUDA_STEP_NORMALIZED_DIFFERENCE,  ///< Of two bands.
  kSpectralAngle = CUVIS_CUDA_STEP_SPECTRAL_ANGLE,                ///< To given spectra.
  kArgmax = CUVIS_CUDA_STEP_ARGMAX,                               ///< The greatest's class.
  kArgmin = CUVIS_CUDA_STEP_ARGMIN,                               ///< The least's class.
};

/** Names a kind of step as a file does, such as "snv". */
inline const char* step_name(StepKind kind) {
  return detail::output_of<cuvis_cuda_step_kind_get_name>(static_cast<int>(kind));
}

/** The rows of a matrix, which all have one length. */
using Rows = std::vector<std::vector<double>>;

/** One step; see #cuvis_cuda_step_t. The functions in cuvis_cuda::steps make each kind. */
struct Step {
  StepKind kind = StepKind::kAbsorbance;  ///< Decides which other fields may be set.
  Rows values = {};                       ///< A matrix, or reference spectra.
  std::vector<double> bias = {};          ///< Added to each result.
  std::vector<double> wavelengths = {};   ///< Nanometres.
  std::vector<double> fwhm = {};          ///< Of each result's response, in nanometres.
  std::vector<std::string> names = {};    ///< Of the results or classes.
  uint64_t window = 0;                    ///< Bands in a bin or a filter.
  uint64_t order = 0;                     ///< Of a filter's polynomial.
  uint64_t derivative = 0;                ///< Of a filter; 0 smooths.
  std::optional<double> threshold = {};   ///< The worst score that still gives a class.
};

/** Makes each kind of step. */
namespace steps {

/** `-log10(x)`. */
inline Step absorbance() { return {StepKind::kAbsorbance}; }
/** A result for each row: the row times the spectrum, plus the row's bias. */
inline Step matrix(Rows values, std::vector<double> bias = {},
                   std::vector<std::string> names = {}) {
  return {StepKind::kMatrix, std::move(values), std::move(bias), {}, {}, std::move(names)};
}
/** The mean of each @p window neighbouring bands. */
inline Step bin(uint64_t window) { return {StepKind::kBin, {}, {}, {}, {}, {}, window}; }
/** The spectrum at other wavelengths, by Gaussian responses if their widths are given. */
inline Step resample(std::vector<double> wavelengths, std::vector<double> fwhm = {},
                     std::vector<std::string> names = {}) {
  return {StepKind::kResample, {}, {}, std::move(wavelengths), std::move(fwhm), std::move(names)};
}
/** A Savitzky-Golay filter, as SciPy's `savgol_filter`. */
inline Step savitzky_golay(uint64_t window, uint64_t order, uint64_t derivative = 0) {
  return {StepKind::kSavitzkyGolay, {}, {}, {}, {}, {}, window, order, derivative};
}
/** Red, green and blue in sRGB, from 0 to 1. */
inline Step true_colour() { return {StepKind::kTrueColour}; }
/** The standard normal variate of each spectrum. */
inline Step snv() { return {StepKind::kSnv}; }
/** Each spectrum over its Euclidean length. */
inline Step l2() { return {StepKind::kL2}; }
/** Each spectrum stretched from 0 to 1. */
inline Step min_max() { return {StepKind::kMinMax}; }
/** `(a - b) / (a + b)` of the bands nearest to two wavelengths. */
inline Step normalized_difference(double a, double b) {
  return {StepKind::kNormalizedDifference, {}, {}, {a, b}};
}
/** The angle in radians to each of the spectra. */
inline Step spectral_angle(Rows spectra, std::vector<std::string> names = {}) {
  return {StepKind::kSpectralAngle, std::move(spectra), {}, {}, {}, std::move(names)};
}
/** The class of the greatest score, or none if that is below the threshold. */
inline Step argmax(std::optional<double> threshold = {}, std::vector<std::string> names = {}) {
  return {StepKind::kArgmax, {}, {}, {}, {}, std::move(names), 0, 0, 0, threshold};
}
/** The class of the least score, or none if that is above the threshold. */
inline Step argmin(std::optional<double> threshold = {}, std::vector<std::string> names = {}) {
  return {StepKind::kArgmin, {}, {}, {}, {}, std::move(names), 0, 0, 0, threshold};
}

}  // namespace steps

/// @cond
namespace detail {

template <class Element>
const Element* data_or_null(const std::vector<Element>& list) {
  return list.empty() ? nullptr : list.data();
}

}  // namespace detail
/// @endcond

/** A chain of steps. A conversion keeps its own copy. */
class Steps : public Owner<Steps, cuvis_cuda_steps_free> {
 public:
  /** An empty owner. */
  Steps() = default;
  /** Makes a chain of these steps, and refuses one that is wrong in itself. */
  explicit Steps(const std::vector<Step>& steps) {
    *this = adopt(detail::output_of<cuvis_cuda_steps_create>());
    for (const Step& step : steps) append(step);
  }
  /** As above, for `Steps chain{steps::absorbance(), steps::snv()}`. */
  Steps(std::initializer_list<Step> steps) : Steps(std::vector<Step>(steps)) {}

  /** Reads a chain from a JSON file. */
  static Steps load(const std::string& path) {
    return adopt(detail::output_of<cuvis_cuda_steps_load>(detail::c_text("Steps::load", path)));
  }
  /** Writes the chain to a JSON file. */
  void save(const std::string& path) const {
    check(cuvis_cuda_steps_save(get(), detail::c_text("Steps::save", path)));
  }

  /** The number of steps. */
  uint64_t size() const { return detail::output_of<cuvis_cuda_steps_get_count>(get()); }

  /** Appends a copy of a step. */
  void append(const Step& step) const {
    auto given = detail::sized<cuvis_cuda_step_t>();
    given.kind = static_cast<int32_t>(step.kind);
    given.rows = rows_of(step);
    given.columns = step.values.empty() ? 0 : step.values.front().size();
    std::vector<double> values;
    for (const auto& row : step.values) {
      if (row.size() != given.columns) {
        refuse(step, "a row has " + std::to_string(row.size()) + " numbers, and the first row " +
                         std::to_string(given.columns));
      }
      values.insert(values.end(), row.begin(), row.end());
    }
    std::vector<const char*> names;
    names.reserve(step.names.size());
    for (const auto& name : step.names) names.push_back(detail::c_text("Steps::append", name));
    given.values = detail::data_or_null(values);
    given.bias = detail::data_or_null(step.bias);
    given.wavelengths = detail::data_or_null(step.wavelengths);
    given.fwhm = detail::data_or_null(step.fwhm);
    given.names = detail::data_or_null(names);
    given.window = step.window;
    given.order = step.order;
    given.derivative = step.derivative;
    if (step.threshold) given.flags = CUVIS_CUDA_STEP_THRESHOLD_SET;
    given.threshold = step.threshold.value_or(0);
    check(cuvis_cuda_steps_append(get(), &given));
  }

  /** Returns a copy of a step. */
  Step at(uint64_t index) const {
    const auto own = detail::output_of<cuvis_cuda_steps_get>(get(), index);
    Step step{static_cast<StepKind>(own.kind)};
    for (uint64_t row = 0; own.values != nullptr && row < own.rows; ++row) {
      step.values.emplace_back(own.values + row * own.columns,
                               own.values + (row + 1) * own.columns);
    }
    const auto copy = [&](auto& list, const auto* entries) {
      if (entries != nullptr) list.assign(entries, entries + own.rows);
    };
    copy(step.bias, own.bias);
    copy(step.wavelengths, own.wavelengths);
    copy(step.fwhm, own.fwhm);
    copy(step.names, own.names);
    step.window = own.window;
    step.order = own.order;
    step.derivative = own.derivative;
    if ((own.flags & CUVIS_CUDA_STEP_THRESHOLD_SET) != 0) step.threshold = own.threshold;
    return step;
  }

 private:
  [[noreturn]] void refuse(const Step& step, const std::string& cause) const {
    detail::refuse("Steps::append", "step " + std::to_string(size() + 1) + " (" +
                                        step_name(step.kind) + "): " + cause);
  }

  // C has one count for all of a step's lists, so their lengths are compared here.
  uint64_t rows_of(const Step& step) const {
    const std::pair<size_t, const char*> lists[] = {{step.values.size(), " rows"},
                                                    {step.wavelengths.size(), " wavelengths"},
                                                    {step.bias.size(), " numbers as its bias"},
                                                    {step.fwhm.size(), " FWHM"},
                                                    {step.names.size(), " names"}};
    std::pair<size_t, const char*> first{};
    for (const auto& list : lists) {
      if (first.first == 0) first = list;
      if (list.first == 0 || list.first == first.first) continue;
      refuse(step, "it has " + std::to_string(first.first) + first.second + ", and " +
                       std::to_string(list.first) + list.second);
    }
    return first.first;
  }
};

}  // namespace cuvis_cuda
