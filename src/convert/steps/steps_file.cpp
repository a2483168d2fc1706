#include "convert/steps/steps_file.hpp"

#include <array>
#include <cmath>
#include <set>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "convert/steps/json.hpp"
#include "geometry/keys/values.hpp"
#include "os/input_file.hpp"
#include "os/output_file.hpp"

namespace cuvis_cuda::impl {
namespace {

constexpr std::string_view kStepsFormat = "cuvis_cuda steps";
constexpr uint64_t kStepsVersion = 1;
constexpr uint64_t kMaxStepsFileBytes = 128 * kMiB;

// The key of a field of Step.
template <class Value>
struct StepKey {
  std::string_view name;
  Value Step::* field;
};
constexpr auto kCountKeys = std::to_array<StepKey<uint64_t>>(
    {{"window", &Step::window}, {"order", &Step::order}, {"derivative", &Step::derivative}});
constexpr auto kListKeys = std::to_array<StepKey<std::vector<double>>>(
    {{"bias", &Step::bias}, {"wavelengths", &Step::wavelengths}, {"fwhm", &Step::fwhm}});

uint64_t read_count(JsonReader& json, std::string_view key) {
  const double number = json.number();
  if (number < 0 || number > 0x1p53 || number != std::trunc(number))
    json.refuse(format_text("the {} is {}, which is not a whole number from 0", key, number));
  return static_cast<uint64_t>(number);
}

// Returns the list's length.
uint64_t read_list(JsonReader& json, const std::function<void()>& read_item) {
  uint64_t length = 0;
  json.array([&] {
    if (++length > kMaxStepBands)
      fail(CUVIS_CUDA_ERROR_LIMIT, "a list has more than {} entries", grouped(kMaxStepBands));
    read_item();
  });
  if (length == 0) json.refuse("a list is empty");
  return length;
}

uint64_t read_numbers(JsonReader& json, std::vector<double>& numbers) {
  return read_list(json, [&] { numbers.push_back(json.number()); });
}

void read_matrix(JsonReader& json, Step& step) {
  read_list(json, [&] {
    const uint64_t length = read_numbers(json, step.values);
    if (step.columns == 0) step.columns = length;
    if (length != step.columns) {
      json.refuse(format_text("a row of the values has {} numbers, and the first has {}", length,
                              step.columns));
    }
    if (step.values.size() > kMaxStepNumbers)
      fail(CUVIS_CUDA_ERROR_LIMIT, "it has more than {} numbers", grouped(kMaxStepNumbers));
  });
}

void read_field(JsonReader& json, const std::string& key, Step& step) {
  for (const auto& [name, field] : kCountKeys) {
    if (key != name) continue;
    step.*field = read_count(json, key);
    return;
  }
  for (const auto& [name, field] : kListKeys) {
    if (key != name) continue;
    read_numbers(json, step.*field);
    return;
  }
  if (key == "step") {
    const std::string name = json.string();
    step.kind = step_kind_named(name).value_or(0);
    if (step.kind == 0) json.refuse(envi::excerpt(name) + " is not a kind of step");
  } else if (key == "values") {
    read_matrix(json, step);
  } else if (key == "names") {
    read_list(json, [&] { step.names.push_back(json.string()); });
  } else if (key == "threshold") {
    step.threshold = json.number();
  } else {
    json.refuse(envi::excerpt(key) + " is not a key of a step");
  }
}

// Reads an object in which no key may repeat.
void read_members(JsonReader& json, const std::function<void(const std::string&)>& read_member) {
  std::set<std::string> seen;
  json.object([&](const std::string& key) {
    if (!seen.insert(key).second) json.refuse(envi::excerpt(key) + " is given twice");
    read_member(key);
  });
}

Step read_step(JsonReader& json, uint64_t index) {
  Step step;
  try {
    read_members(json, [&](const std::string& key) {
      if (!json.accept("null")) read_field(json, key, step);
    });
    if (step.kind == 0) json.refuse("the key \"step\" is missing");
  } catch (const Error&) {
    blame_step(index, step.kind);
  }
  return step;
}

// This is a pass of its own, since the version may come after steps that only a later one has.
void require_known_version(JsonReader json) {
  std::string format;
  uint64_t version = 0;
  json.object([&](const std::string& key) {
    if (key == "format") {
      format = json.string();
    } else if (key == "version") {
      version = read_count(json, key);
    } else {
      json.skip_value();
    }
  });
  json.require_end();
  if (format != kStepsFormat || version == 0) {
    fail(CUVIS_CUDA_ERROR_DAMAGED, "a file of steps has \"format\": \"{}\" and a \"version\"",
         kStepsFormat);
  }
  if (version > kStepsVersion) {
    fail(CUVIS_CUDA_ERROR_UNSUPPORTED,
         "its version is {}, and this library reads up to version {}; update cuvis_cuda", version,
         kStepsVersion);
  }
}

template <class Items, class Format>
std::string json_list(const Items& items, Format format, std::string_view separator = ", ") {
  std::string list = "[";
  for (const auto& item : items) {
    if (list.size() > 1) list += separator;
    list += format(item);
  }
  return list + "]";
}

// The shortest decimal that reads back as the same number.
std::string json_number(double number) { return format_text("{}", number); }

std::string json_numbers(std::span<const double> numbers) {
  return json_list(numbers, json_number);
}

std::string format_step(const Step& step) {
  std::string text = "\n    {\"step\": " + json_string(step_kind_name(step.kind));
  for (const auto& [name, field] : kCountKeys) {
    if (step.*field != 0) text += format_text(", \"{}\": {}", name, step.*field);
  }
  if (step.threshold) text += ", \"threshold\": " + json_number(*step.threshold);
  const auto add_line = [&](std::string_view key, const std::string& value) {
    text += format_text(",\n     \"{}\": {}", key, value);
  };
  if (!step.names.empty()) add_line("names", json_list(step.names, json_string));
  for (const auto& [name, field] : kListKeys) {
    if (!(step.*field).empty()) add_line(name, json_numbers(step.*field));
  }
  std::vector<std::span<const double>> rows;
  for (uint64_t start = 0; start < step.values.size(); start += step.columns)
    rows.emplace_back(&step.values[start], step.columns);
  if (!rows.empty()) add_line("values", json_list(rows, json_numbers, ",\n                "));
  return text + "}";
}

}  // namespace

std::shared_ptr<StepChain> parse_steps(std::string_view text, const std::string& path) {
  envi::refuse_utf16(text, path);
  if (text.starts_with("\uFEFF")) text.remove_prefix(3);
  auto chain = std::make_shared<StepChain>();
  try {
    JsonReader json(text);
    require_known_version(json);
    bool has_steps = false;
    read_members(json, [&](const std::string& key) {
      if (key == "steps") {
        has_steps = true;
        json.array([&] { chain->append(read_step(json, chain->size())); });
      } else if (key == "format" || key == "version") {
        json.skip_value();
      } else {
        json.refuse(envi::excerpt(key) + " is not a key of a file of steps");
      }
    });
    if (!has_steps) json.refuse("the key \"steps\" is missing");
  } catch (const Error& error) {
    const bool is_bad_step = error.kind() == CUVIS_CUDA_ERROR_ARGUMENT;
    fail(is_bad_step ? CUVIS_CUDA_ERROR_DAMAGED : error.kind(), "{}: {}", path, error.what());
  }
  return chain;
}

std::string format_steps(const std::vector<Step>& steps) {
  return format_text("{{\n  \"format\": \"{}\",\n  \"version\": {},\n  \"steps\": {}\n}}\n",
                     kStepsFormat, kStepsVersion, json_list(steps, format_step, ","));
}

std::shared_ptr<StepChain> load_steps(const std::string& path) {
  return parse_steps(InputFile(path).read_all(kMaxStepsFileBytes), path);
}

void save_steps(const StepChain& chain, const std::string& path) {
  const std::string text = format_steps(chain.steps());
  if (text.size() > kMaxStepsFileBytes) {
    fail(CUVIS_CUDA_ERROR_LIMIT, "{} would have {} bytes, and a file of steps has at most {}", path,
         grouped(text.size()), grouped(kMaxStepsFileBytes));
  }
  std::list<OutputFile> files;
  {
    const FileDescriptor lock = lock_out_other_saves(path, [] {});
    files.emplace_back(path, text.size());
  }
  files.front().write(0, std::as_bytes(std::span(text)));
  OutputFile::publish(files, [] {});
}

}  // namespace cuvis_cuda::impl
