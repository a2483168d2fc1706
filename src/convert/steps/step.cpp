#include "convert/steps/step.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>

#include "base/error.hpp"
#include "convert/steps/json.hpp"

namespace cuvis_cuda::impl {
namespace {

constexpr uint64_t kMaxFilterWindow = 1001;
constexpr uint64_t kMaxFilterOrder = 20;

// A kind of step, and the names of the fields that it must have and may have.
struct StepKind {
  const char* name;
  std::string_view needs{};
  std::array<std::string_view, 3> takes{};
};

// In the order of cuvis_cuda_step_kind_t.
constexpr auto kStepKinds = std::to_array<StepKind>({
    {"absorbance"},
    {"matrix", "values", {"bias", "wavelengths", "names"}},
    {"bin", "window"},
    {"resample", "wavelengths", {"fwhm", "names"}},
    {"savitzky_golay", "window", {"order", "derivative"}},
    {"true_colour"},
    {"snv"},
    {"l2"},
    {"min_max"},
    {"normalized_difference", "wavelengths"},
    {"spectral_angle", "values", {"names"}},
    {"argmax", "", {"threshold", "names"}},
    {"argmin", "", {"threshold", "names"}},
});

bool is_step_kind(int32_t kind) { return kind >= 1 && kind <= std::ssize(kStepKinds); }

const StepKind& step_kind(int32_t kind) {
  if (!is_step_kind(kind)) fail(CUVIS_CUDA_ERROR_ARGUMENT, "{} is not a kind of step", kind);
  return kStepKinds[static_cast<size_t>(kind - 1)];
}

void check_fields(const Step& step) {
  const StepKind& kind = step_kind(step.kind);
  const auto check = [&](std::string_view field, bool is_given) {
    if (field == kind.needs) {
      if (!is_given) fail(CUVIS_CUDA_ERROR_ARGUMENT, "it needs its {}, and has none", field);
    } else if (is_given && std::ranges::count(kind.takes, field) == 0) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT, "this kind of step takes no {}", field);
    }
  };
  check("values", !step.values.empty());
  check("bias", !step.bias.empty());
  check("wavelengths", !step.wavelengths.empty());
  check("fwhm", !step.fwhm.empty());
  check("names", !step.names.empty());
  check("window", step.window != 0);
  check("order", step.order != 0);
  check("derivative", step.derivative != 0);
  check("threshold", step.threshold.has_value());
}

void check_size(uint64_t rows, uint64_t columns) {
  if (std::max(rows, columns) > kMaxStepBands) {
    fail(CUVIS_CUDA_ERROR_LIMIT, "it has {} {}, and the limit is {}",
         grouped(std::max(rows, columns)), rows > columns ? "rows" : "columns",
         grouped(kMaxStepBands));
  }
}

void check_numbers(std::span<const double> numbers, std::string_view field) {
  for (const double number : numbers) {
    if (std::abs(number) <= std::numeric_limits<float>::max()) continue;
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "{} in its {} is not a finite float32", number, field);
  }
}

void check_lists(const Step& step) {
  const uint64_t rows = step.rows();
  check_size(rows, step.columns);
  const auto check_length = [&](uint64_t length, std::string_view field) {
    if (length == 0 || length == rows) return;
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "it gives {} results, and has {} entries in its {}", rows,
         length, field);
  };
  check_length(step.bias.size(), "bias");
  check_length(step.wavelengths.size(), "wavelengths");
  check_length(step.fwhm.size(), "fwhm");
  check_length(step.names.size(), "names");
  check_numbers(step.values, "values");
  check_numbers(step.bias, "bias");
  check_numbers(step.wavelengths, "wavelengths");
  check_numbers(step.fwhm, "fwhm");
  if (step.threshold) check_numbers({&*step.threshold, 1}, "threshold");
  for (const double width : step.fwhm) {
    if (width <= 0) fail(CUVIS_CUDA_ERROR_ARGUMENT, "its fwhm of {:g} nm is not above 0", width);
  }
  for (const std::string& name : step.names) {
    if (name.size() > kMaxStepNameBytes) {
      fail(CUVIS_CUDA_ERROR_LIMIT, "a name has {} bytes, and the limit is {}", grouped(name.size()),
           kMaxStepNameBytes);
    }
    if (!is_utf8_text(name))
      fail(CUVIS_CUDA_ERROR_ARGUMENT, "the name \"{}\" is not UTF-8 text", printable(name));
  }
}

void check_filter(const Step& step) {
  if (step.window > kMaxFilterWindow || step.order > kMaxFilterOrder) {
    fail(CUVIS_CUDA_ERROR_LIMIT, "its window is {} and its order {}; the limits are {} and {}",
         step.window, step.order, kMaxFilterWindow, kMaxFilterOrder);
  }
  if (step.window % 2 == 0) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "its window of {} bands is even; give an odd one, such as {}",
         step.window, step.window + 1);
  }
  if (step.order >= step.window) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "its order {} is not below its window of {} bands", step.order,
         step.window);
  }
  if (step.derivative > step.order) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "its derivative {} is above its order {}, and would be all 0",
         step.derivative, step.order);
  }
}

void check_spectra(const Step& step) {
  for (uint64_t row = 0; row < step.rows(); ++row) {
    const auto spectrum = std::span(step.values).subspan(row * step.columns, step.columns);
    if (std::ranges::all_of(spectrum, [](double value) { return static_cast<float>(value) == 0; }))
      fail(CUVIS_CUDA_ERROR_ARGUMENT, "its spectrum {} is all 0, and so has no angle", row);
  }
}

void check_step(const Step& step) {
  check_fields(step);
  check_lists(step);
  if (step.kind == CUVIS_CUDA_STEP_SAVITZKY_GOLAY) check_filter(step);
  if (step.kind == CUVIS_CUDA_STEP_SPECTRAL_ANGLE) check_spectra(step);
  if (step.kind == CUVIS_CUDA_STEP_NORMALIZED_DIFFERENCE && step.rows() != 2)
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "it needs 2 wavelengths, and has {}", step.rows());
}

Step copy_of(const cuvis_cuda_step_t& given) {
  require_known_flags(given.flags, CUVIS_CUDA_STEP_THRESHOLD_SET);
  check_size(given.rows, given.columns);
  const auto list = [](const double* numbers, uint64_t count, std::string_view field) {
    if (numbers == nullptr) return std::vector<double>();
    if (count == 0) fail(CUVIS_CUDA_ERROR_ARGUMENT, "it has {}, but 0 rows or columns", field);
    return std::vector(numbers, numbers + count);
  };
  Step step{.kind = given.kind,
            .columns = given.values == nullptr ? 0 : given.columns,
            .values = list(given.values, given.rows * given.columns, "values"),
            .bias = list(given.bias, given.rows, "a bias"),
            .wavelengths = list(given.wavelengths, given.rows, "wavelengths"),
            .fwhm = list(given.fwhm, given.rows, "fwhm"),
            .window = given.window,
            .order = given.order,
            .derivative = given.derivative};
  for (uint64_t row = 0; given.names != nullptr && row < given.rows; ++row) {
    if (given.names[row] == nullptr) fail(CUVIS_CUDA_ERROR_ARGUMENT, "its name {} is NULL", row);
    step.names.emplace_back(given.names[row]);
  }
  if (given.flags != 0) {
    step.threshold = given.threshold;
  } else if (given.threshold != 0) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "threshold needs its flag, CUVIS_CUDA_STEP_THRESHOLD_SET");
  }
  return step;
}

}  // namespace

uint64_t Step::rows() const {
  if (columns != 0) return values.size() / columns;
  return wavelengths.empty() ? names.size() : wavelengths.size();
}

const char* step_kind_name(int32_t kind) { return step_kind(kind).name; }

std::optional<int32_t> step_kind_named(std::string_view name) {
  for (int32_t kind = 1; is_step_kind(kind); ++kind) {
    if (name == step_kind_name(kind)) return kind;
  }
  return std::nullopt;
}

void blame_step(uint64_t index, int32_t kind) try { throw; } catch (const Error& error) {
  fail(error.kind(), "step {}{}: {}", index + 1,
       is_step_kind(kind) ? format_text(" ({})", step_kind_name(kind)) : "", error.what());
}

void StepChain::append(Step step) {
  const std::lock_guard lock(mutex_);
  const uint64_t numbers =
      numbers_ + step.values.size() + step.bias.size() + step.wavelengths.size() + step.fwhm.size();
  try {
    if (entries_.size() == kMaxSteps || numbers > kMaxStepNumbers) {
      fail(CUVIS_CUDA_ERROR_LIMIT, "a chain has at most {} steps and {} numbers", kMaxSteps,
           grouped(kMaxStepNumbers));
    }
    check_step(step);
    if (!entries_.empty() && entries_.back().step.gives_classes()) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT, "it follows {}, which gives classes and must be the last",
           step_kind_name(entries_.back().step.kind));
    }
  } catch (const Error&) {
    blame_step(entries_.size(), step.kind);
  }
  std::vector<const char*> names(step.names.size());
  Entry& entry = entries_.emplace_back(Entry{std::move(step), std::move(names)});
  std::ranges::transform(entry.step.names, entry.names_for_c.begin(),
                         [](const std::string& name) { return name.c_str(); });
  numbers_ = numbers;
}

void StepChain::append(const cuvis_cuda_step_t& given) {
  Step step;
  try {
    step = copy_of(given);
  } catch (const Error&) {
    blame_step(size(), given.kind);
  }
  append(std::move(step));
}

uint64_t StepChain::size() const {
  const std::lock_guard lock(mutex_);
  return entries_.size();
}

std::vector<Step> StepChain::steps() const {
  const std::lock_guard lock(mutex_);
  std::vector<Step> steps(entries_.size());
  std::ranges::transform(entries_, steps.begin(), &Entry::step);
  return steps;
}

cuvis_cuda_step_t StepChain::for_c(uint64_t index) const {
  const std::lock_guard lock(mutex_);
  if (index >= entries_.size()) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "the index is {}, and the chain has {} steps", index,
         entries_.size());
  }
  const auto start = [](const auto& list) { return list.empty() ? nullptr : list.data(); };
  const Step& step = entries_[index].step;
  return {.struct_size = sizeof(cuvis_cuda_step_t),
          .kind = step.kind,
          .flags = step.threshold ? uint32_t{CUVIS_CUDA_STEP_THRESHOLD_SET} : 0,
          .rows = step.rows(),
          .columns = step.columns,
          .values = start(step.values),
          .bias = start(step.bias),
          .wavelengths = start(step.wavelengths),
          .fwhm = start(step.fwhm),
          .names = start(entries_[index].names_for_c),
          .window = step.window,
          .order = step.order,
          .derivative = step.derivative,
          .threshold = step.threshold.value_or(0)};
}

}  // namespace cuvis_cuda::impl
