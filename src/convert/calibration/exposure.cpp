#include "convert/calibration/exposure.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"
#include "geometry/keys/values.hpp"

namespace cuvis_cuda::impl {
namespace {

// Specim writes `tint`, or `tint1` and `tint2`; Resonon `shutter`; HySpex `Integration time` inside
// the description; and Headwall `Exposure (ms)` as a comment. Spaces and underscores do not count.
constexpr auto kExposureNames = std::to_array<std::string_view>(
    {"exposure", "exposuretime", "integrationtime", "shutter", "tint", "tint1", "tint2"});

constexpr auto kTimeUnits = std::to_array<std::pair<std::string_view, double>>(
    {{"s", 1}, {"ms", 1e-3}, {"us", 1e-6}, {"\u00B5s", 1e-6}, {"\u03BCs", 1e-6}, {"ns", 1e-9}});

std::optional<double> seconds_in(std::string_view unit) {
  const auto* found = std::ranges::find(kTimeUnits, unit, [](auto& each) { return each.first; });
  return found == kTimeUnits.end() ? std::nullopt : std::optional(found->second);
}

std::string without_separators(std::string_view words) {
  std::string letters = ascii_lowercase(words);
  std::erase_if(letters, [](char letter) {
    return std::string_view(" \t_()[]").find(letter) != envi::kNotFound;
  });
  return letters;
}

// The unit may follow the key, as in "exposure (ms)", or the number, as in "12.5 ms".
void add_if_exposure(Exposures& found, std::string_view key, std::string_view value) {
  const std::string letters = without_separators(key);
  const auto* name = std::ranges::find_if(kExposureNames, [&](std::string_view known) {
    return letters == known ||
           (letters.starts_with(known) && seconds_in(letters.substr(known.size())));
  });
  if (name == kExposureNames.end()) return;
  if (std::ranges::find(found, *name, &Exposure::name) != found.end()) return;

  const std::string_view bare = envi::bare_value(value);
  const size_t end = std::min(bare.find_first_not_of("0123456789.,eE+-"), bare.size());
  std::string digits(bare.substr(0, end));
  std::ranges::replace(digits, ',', '.');
  const auto number = envi::parse_number(digits);
  if (!number || *number <= 0) return;
  const auto unit = seconds_in(without_separators(bare.substr(end)));
  found.push_back({std::string(*name), *number,
                   unit ? unit : seconds_in(letters.substr(name->size())),
                   format_text("{} = {}", envi::trimmed(key), bare)});
}

void add_from_lines(Exposures& found, std::string_view lines) {
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
    if (const size_t mark = line.find_first_of("=:"); mark != envi::kNotFound) {
      add_if_exposure(found, line.substr(0, mark), line.substr(mark + 1));
    }
  }
}

}  // namespace

Exposures exposures_of(const ImageDescription& image) {
  Exposures found;
  for (const auto& [key, value] : image.metadata()) add_if_exposure(found, key, value);
  if (const std::string* description = image.find("description")) {
    add_from_lines(found, std::string_view(*description).substr(description->find('{') + 1));
  }
  add_from_lines(found, image.comments());
  return found;
}

std::vector<ExposureRatio> ratios_between(const Exposures& dividends, const Exposures& divisors) {
  std::vector<ExposureRatio> ratios;
  const bool are_single = dividends.size() == 1 && divisors.size() == 1;
  for (const Exposure& dividend : dividends) {
    for (const Exposure& divisor : divisors) {
      const bool have_units = dividend.unit && divisor.unit;
      if (dividend.name != divisor.name && !(have_units && are_single)) continue;
      const double units = have_units ? dividend.unit.value_or(1) / divisor.unit.value_or(1) : 1;
      ratios.push_back({dividend.value / divisor.value * units, &dividend, &divisor});
    }
  }
  return ratios;
}

bool is_same_ratio(double one, double other) { return std::abs(one / other - 1) <= 1e-3; }

std::optional<ExposureRatio> difference_between(const Exposures& one, const Exposures& other) {
  for (const ExposureRatio& ratio : ratios_between(one, other)) {
    if (!is_same_ratio(ratio.value, 1)) return ratio;
  }
  return std::nullopt;
}

}  // namespace cuvis_cuda::impl
