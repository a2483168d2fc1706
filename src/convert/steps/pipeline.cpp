#include "convert/steps/pipeline.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "convert/steps/filters.hpp"
#include "image/selection.hpp"

namespace cuvis_cuda::impl {
namespace {

// Adds the stages of one step after another to a pipeline, and keeps its bands up to date.
class PipelineBuilder {
 public:
  PipelineBuilder(Pipeline& pipeline, double unit)
      : pipeline_(pipeline), bands_(pipeline.result), unit_(unit) {}

  void add(const Step& step) {
    if (bands_.count > kMaxStepBands) {
      fail(CUVIS_CUDA_ERROR_LIMIT, "there are {} bands before it, and the limit is {}",
           grouped(bands_.count), grouped(kMaxStepBands));
    }
    add_stages(step);
    const bool keeps_unit = step.kind == CUVIS_CUDA_STEP_BIN ||
                            step.kind == CUVIS_CUDA_STEP_RESAMPLE ||
                            (step.kind == CUVIS_CUDA_STEP_SAVITZKY_GOLAY && step.derivative == 0);
    if (!keeps_unit) unit_.reset();
  }

 private:
  using Kind = Stage::Kind;

  void add_stages(const Step& step) {
    switch (step.kind) {
      case CUVIS_CUDA_STEP_ABSORBANCE:
        push(Kind::kAbsorbance, use_unit());
        break;
      case CUVIS_CUDA_STEP_MATRIX:
        add_matrix(step);
        break;
      case CUVIS_CUDA_STEP_BIN:
        add_bins(step.window);
        break;
      case CUVIS_CUDA_STEP_RESAMPLE:
        push(resampling(wavelengths(), step.wavelengths, step.fwhm));
        replace_bands({step.rows(), step.wavelengths, step.fwhm, step.names});
        break;
      case CUVIS_CUDA_STEP_SAVITZKY_GOLAY:
        require_window_fits(step.window);
        push(savitzky_golay(bands_.count, step.window, step.order, step.derivative));
        break;
      case CUVIS_CUDA_STEP_TRUE_COLOUR:
        push(linear_srgb(wavelengths(), use_unit()));
        push(Kind::kGamma);
        replace_bands({.count = 3, .names = {"red", "green", "blue"}});
        break;
      case CUVIS_CUDA_STEP_SNV:
        add_spread_normalization(Kind::kSnv);
        break;
      case CUVIS_CUDA_STEP_MIN_MAX:
        add_spread_normalization(Kind::kMinMax);
        break;
      case CUVIS_CUDA_STEP_L2:
        push(Kind::kL2);
        break;
      case CUVIS_CUDA_STEP_NORMALIZED_DIFFERENCE:
        add_difference(step.wavelengths);
        break;
      case CUVIS_CUDA_STEP_SPECTRAL_ANGLE:
        add_angles(step);
        break;
      default:
        add_classes(step);
    }
  }

  void push(Kind kind, double number = 0) { pipeline_.stages.push_back({kind, {}, number}); }

  void push(LinearMap map) {
    std::vector<Stage>& stages = pipeline_.stages;
    while (!stages.empty() && stages.back().kind == Kind::kLinear) {
      auto both = folded(stages.back().map, map);
      if (!both) break;
      map = std::move(*both);
      stages.pop_back();
    }
    stages.push_back({Kind::kLinear, std::move(map)});
  }

  void replace_bands(SpectralBands bands) {
    bands_ = std::move(bands);
    pipeline_.keeps_bands = false;
  }

  double use_unit() {
    if (unit_) pipeline_.assumed_unit = unit_;
    return unit_.value_or(1);
  }

  const std::vector<double>& wavelengths() const {
    if (bands_.wavelengths.empty()) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT, "it needs wavelengths, and the {} bands before it have none",
           bands_.count);
    }
    return bands_.wavelengths;
  }

  void require_window_fits(uint64_t window) const {
    if (window <= bands_.count) return;
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "its window has {} bands, and there are only {} before it",
         window, bands_.count);
  }

  LinearMap matrix_of(const Step& step) const {
    if (step.columns != bands_.count) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT,
           "its values are {} x {}, so it takes {} bands, and there are {} before it{}",
           step.rows(), step.columns, step.columns, bands_.count,
           step.rows() == bands_.count ? "; give a row for each result" : "");
    }
    LinearMap map{step.columns};
    for (uint64_t row = 0; row < step.rows(); ++row) {
      map.rows.push_back(
          WeightRow::of(std::span(step.values).subspan(row * step.columns, step.columns),
                        step.bias.empty() ? 0 : step.bias[row]));
    }
    return map;
  }

  void add_matrix(const Step& step) {
    LinearMap map = matrix_of(step);
    if (!map.is_diagonal()) replace_bands({step.rows()});
    if (!step.wavelengths.empty()) replace_bands({step.rows(), step.wavelengths, {}, bands_.names});
    if (!step.names.empty())
      replace_bands({step.rows(), bands_.wavelengths, bands_.fwhm, step.names});
    push(std::move(map));
  }

  void add_bins(uint64_t window) {
    require_window_fits(window);
    LinearMap map = binning(bands_.count, window);
    SpectralBands bins{map.rows.size()};
    for (const WeightRow& row : map.rows) {
      if (!bands_.wavelengths.empty()) {
        const auto own = std::span(bands_.wavelengths).subspan(row.first, row.weights.size());
        bins.wavelengths.push_back(std::accumulate(own.begin(), own.end(), 0.0) /
                                   static_cast<double>(own.size()));
      }
      if (!bands_.names.empty()) {
        bins.names.push_back(bands_.names[row.first]);
        if (row.weights.size() > 1) bins.names.back() += " to " + bands_.names[row.end() - 1];
      }
    }
    if (window > 1) replace_bands(std::move(bins));
    push(std::move(map));
  }

  // A filter turns a constant spectrum into one that is constant but for rounding errors, which SNV
  // would blow up to an ordinary spectrum. So it is recognized before the filter.
  void add_spread_normalization(Kind kind) {
    if (bands_.count < 2)
      fail(CUVIS_CUDA_ERROR_ARGUMENT, "it needs at least 2 bands, and there is 1 before it");
    std::vector<Stage>& stages = pipeline_.stages;
    auto first_filter = stages.end();
    for (auto stage = stages.end(); stage != stages.begin();) {
      --stage;
      if (stage->kind == Kind::kAbsorbance || stage->kind == Kind::kL2) continue;
      if (stage->kind != Kind::kLinear || !stage->map.keeps_level()) break;
      first_filter = stage;
    }
    if (first_filter != stages.end()) stages.insert(first_filter, {Kind::kVoidConstant});
    push(kind);
  }

  void add_difference(const std::vector<double>& wanted) {
    const ImageDescription spectrum({1, 1, bands_.count, CUVIS_CUDA_FORMAT_FLOAT32}, wavelengths(),
                                    {});
    const auto pair = Selection(spectrum, {}, {.wavelengths = wanted.data(), .count = 2}).bands;
    const double one = bands_.wavelengths[pair[0]];
    if (pair[0] == pair[1]) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT, "the band at {:g} nm is the nearest to both {:g} and {:g} nm",
           one, wanted[0], wanted[1]);
    }
    push({bands_.count, {{pair[0], {1}}, {pair[1], {1}}}});
    push(Kind::kDifference);
    replace_bands({.count = 1,
                   .names = {format_text("normalized difference {:g} and {:g}", one,
                                         bands_.wavelengths[pair[1]])}});
  }

  void add_angles(const Step& step) {
    LinearMap map = matrix_of(step);
    for (WeightRow& row : map.rows) {
      const double length = std::sqrt(
          std::inner_product(row.weights.begin(), row.weights.end(), row.weights.begin(), 0.0));
      for (double& weight : row.weights) weight /= length;
    }
    push(Kind::kL2);
    push(std::move(map));
    push(Kind::kArcCosine);
    replace_bands({.count = step.rows(), .names = step.names});
  }

  void add_classes(const Step& step) {
    if (bands_.count > CUVIS_CUDA_CLASS_NONE) {
      fail(CUVIS_CUDA_ERROR_LIMIT, "there are {} scores before it, and a class map has {} at most",
           bands_.count, CUVIS_CUDA_CLASS_NONE);
    }
    if (!step.names.empty() && step.names.size() != bands_.count) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT, "it has {} names, and there are {} scores before it",
           step.names.size(), bands_.count);
    }
    std::vector<std::string>& classes = pipeline_.classes;
    classes = step.names.empty() ? bands_.names : step.names;
    while (classes.size() < bands_.count)
      classes.push_back(format_text("class {}", classes.size()));
    if (step.kind == CUVIS_CUDA_STEP_ARGMAX) {
      push(Kind::kArgmax, step.threshold.value_or(-HUGE_VAL));
    } else {
      push(Kind::kArgmin, step.threshold.value_or(HUGE_VAL));
    }
    replace_bands({.count = 1, .names = {"class"}});
  }

  Pipeline& pipeline_;
  SpectralBands& bands_;
  std::optional<double> unit_;  // while the values are in the source's
};

}  // namespace

Pipeline::Pipeline(const std::vector<Step>& steps, const SpectralBands& source, double unit)
    : inputs(source.count), result(source) {
  PipelineBuilder builder(*this, unit);
  for (size_t index = 0; index < steps.size(); ++index) {
    try {
      builder.add(steps[index]);
    } catch (const Error&) {
      blame_step(index, steps[index].kind);
    }
  }
}

}  // namespace cuvis_cuda::impl
