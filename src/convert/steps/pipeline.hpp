#pragma once

#include "convert/steps/linear_map.hpp"
#include "convert/steps/step.hpp"

namespace cuvis_cuda::impl {

// What is known of the bands between two steps. Each list is empty, or has an entry for each band.
struct SpectralBands {
  uint64_t count = 0;
  std::vector<double> wavelengths;
  std::vector<double> fwhm;
  std::vector<std::string> names;
};

// A piece of arithmetic on a spectrum. A step becomes one or more of these.
struct Stage {
  enum class Kind : uint8_t {
    kLinear,
    kAbsorbance,
    kGamma,
    kArcCosine,
    kSnv,
    kL2,
    kMinMax,
    kVoidConstant,  // turns a constant spectrum into NaN
    kDifference,    // the normalized difference of a spectrum of two values
    kArgmax,
    kArgmin,
  };

  Kind kind;
  LinearMap map;
  double number = 0;  // the value that is 100% for absorbance, or the threshold of a class
};

// A chain of steps that is fitted to a source's bands, with neighbouring linear steps folded.
struct Pipeline {
  // `unit` is the value that stands for a reflectance of 100%. Throws if a step does not fit the
  // bands before it.
  Pipeline(const std::vector<Step>& steps, const SpectralBands& source, double unit);

  bool gives_classes() const { return !classes.empty(); }

  uint64_t inputs;
  std::vector<Stage> stages;
  SpectralBands result;
  bool keeps_bands = true;  // whether the result's bands are the source's
  // The source's unit, if a step depends on it.
  std::optional<double> assumed_unit;
  std::vector<std::string> classes;
};

}  // namespace cuvis_cuda::impl
