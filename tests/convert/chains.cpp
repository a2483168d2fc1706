#include "chains.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace test {
namespace {

double dot(const Numbers& one, const Numbers& other) {
  return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
}

Numbers shifted_and_divided(Numbers values, double shift, double divisor) {
  for (double& value : values) value = (value - shift) / divisor;
  return values;
}

// Fits the polynomial by its normal equations, with the band itself at 0.
double filtered_at(const Numbers& x, size_t band, const StepData& step) {
  const size_t half = step.window / 2;
  const size_t first = std::clamp(band, half, x.size() - 1 - half) - half;
  const size_t size = step.order + 1;
  std::vector<Numbers> system(size, Numbers(size + 1));
  for (size_t index = first; index < first + step.window; ++index) {
    const double at = static_cast<double>(index) - static_cast<double>(band);
    for (size_t row = 0; row < size; ++row) {
      for (size_t column = 0; column < size; ++column)
        system[row][column] += std::pow(at, row + column);
      system[row][size] += std::pow(at, row) * x[index];
    }
  }
  for (size_t pivot = 0; pivot < size; ++pivot) {
    for (size_t row = 0; row < size; ++row) {
      const double factor = row == pivot ? 0 : system[row][pivot] / system[pivot][pivot];
      for (size_t column = 0; column <= size; ++column)
        system[row][column] -= factor * system[pivot][column];
    }
  }
  const Numbers& wanted = system[step.derivative];
  return std::tgamma(step.derivative + 1) * wanted[size] / wanted[step.derivative];
}

Numbers after_one(const Numbers& x, const StepData& step) {
  const auto count = static_cast<double>(x.size());
  Numbers y;
  if (step.kind == CUVIS_CUDA_STEP_SNV) {
    y = shifted_and_divided(x, std::accumulate(x.begin(), x.end(), 0.0) / count, 1);
    return shifted_and_divided(y, 0, std::sqrt(dot(y, y) / (count - 1)));
  }
  if (step.kind == CUVIS_CUDA_STEP_L2) return shifted_and_divided(x, 0, std::sqrt(dot(x, x)));
  if (step.kind == CUVIS_CUDA_STEP_MIN_MAX) {
    const auto [least, greatest] = std::ranges::minmax(x);
    return shifted_and_divided(x, least, greatest - least);
  }
  for (const Numbers& row : step.values) {
    y.push_back(step.kind == CUVIS_CUDA_STEP_MATRIX
                    ? dot(row, x) + (step.bias.empty() ? 0 : step.bias[y.size()])
                    : std::acos(dot(row, x) / std::sqrt(dot(row, row) * dot(x, x))));
  }
  for (size_t band = 0; band < x.size(); ++band) {
    if (step.kind == CUVIS_CUDA_STEP_ABSORBANCE) y.push_back(-std::log10(x[band]));
    if (step.kind == CUVIS_CUDA_STEP_SAVITZKY_GOLAY) y.push_back(filtered_at(x, band, step));
    if (step.kind == CUVIS_CUDA_STEP_BIN && band % step.window == 0) {
      const size_t size = std::min(step.window, x.size() - band);
      y.push_back(std::accumulate(&x[band], &x[band] + size, 0.0) / static_cast<double>(size));
    }
  }
  return y;
}

}  // namespace

Chain::Chain(const StepList& steps) {
  CUVIS_CUDA_STEPS handle = 0;
  cc::check(cuvis_cuda_steps_create(&handle));
  *this = adopt(handle);
  const auto start = [](const auto& list) { return list.empty() ? nullptr : list.data(); };
  for (const StepData& step : steps) {
    Numbers values;
    for (const Numbers& row : step.values) values.insert(values.end(), row.begin(), row.end());
    std::vector<const char*> names(step.names.size());
    std::ranges::transform(step.names, names.begin(),
                           [](const auto& name) { return name.c_str(); });
    const cuvis_cuda_step_t given{
        .struct_size = sizeof given,
        .kind = step.kind,
        .flags = step.threshold ? uint32_t{CUVIS_CUDA_STEP_THRESHOLD_SET} : 0,
        .rows = std::max({step.values.size(), step.wavelengths.size(), names.size()}),
        .columns = step.values.empty() ? 0 : step.values.front().size(),
        .values = start(values),
        .bias = start(step.bias),
        .wavelengths = start(step.wavelengths),
        .fwhm = start(step.fwhm),
        .names = start(names),
        .window = step.window,
        .order = step.order,
        .derivative = step.derivative,
        .threshold = step.threshold.value_or(0)};
    cc::check(cuvis_cuda_steps_append(get(), &given));
  }
}

Chain Chain::load(const std::string& path) {
  CUVIS_CUDA_STEPS handle = 0;
  cc::check(cuvis_cuda_steps_load(path.c_str(), &handle));
  return adopt(handle);
}

StepList Chain::steps() const {
  uint64_t count = 0;
  cc::check(cuvis_cuda_steps_get_count(get(), &count));
  StepList list;
  while (list.size() < count) {
    cuvis_cuda_step_t own{.struct_size = sizeof own};
    cc::check(cuvis_cuda_steps_get(get(), list.size(), &own));
    const auto numbers = [&](const double* first) {
      return first == nullptr ? Numbers() : Numbers(first, first + own.rows);
    };
    StepData& step = list.emplace_back(StepData{own.kind,
                                                {},
                                                numbers(own.bias),
                                                numbers(own.wavelengths),
                                                numbers(own.fwhm),
                                                {},
                                                own.window,
                                                own.order,
                                                own.derivative});
    for (uint64_t row = 0; own.values != nullptr && row < own.rows; ++row)
      step.values.emplace_back(own.values + row * own.columns,
                               own.values + (row + 1) * own.columns);
    if (own.names != nullptr) step.names.assign(own.names, own.names + own.rows);
    if (own.flags != 0) step.threshold = own.threshold;
  }
  return list;
}

cc::Conversion plan_steps(const cc::Description& source, const StepList& steps,
                          cuvis_cuda_conversion_options_t options) {
  const Chain chain(steps);
  options.struct_size = sizeof options;
  options.steps = chain.get();
  CUVIS_CUDA_CONVERSION conversion = 0;
  cc::detail::with_c_description("plan_steps", source, [&](const auto& image) {
    cc::check(cuvis_cuda_conversion_create(device(), &image, &options, &conversion));
  });
  return cc::Conversion::adopt(conversion);
}

cc::Buffer after_steps(const cc::Buffer& source, const StepList& steps,
                       const cuvis_cuda_conversion_options_t& options) {
  return plan_steps(source.description(), steps, options).run(source);
}

Numbers expected_after(Numbers spectrum, const StepList& steps) {
  for (const StepData& step : steps) spectrum = after_one(spectrum, step);
  return spectrum;
}

}  // namespace test
