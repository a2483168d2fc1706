#include "image/no_data.hpp"

#include <charconv>
#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "geometry/keys/values.hpp"
#include "image/header_keys.hpp"

namespace cuvis_cuda::impl {
namespace {

// Parses like C's atof, which GDAL uses: accepts nan and inf, and ignores what follows the number.
std::optional<double> leading_number(std::string_view word) {
  if (word.starts_with('+')) word.remove_prefix(1);
  double number = 0;
  const auto parsed = std::from_chars(word.data(), word.data() + word.size(), number);
  return parsed.ec == std::errc{} ? std::optional(number) : std::nullopt;
}

std::optional<double> stated_no_data(const ImageDescription& image) {
  const std::string* value = image.find(kNoDataKey);
  if (value == nullptr) return std::nullopt;
  std::string_view rest = envi::bare_value(*value);
  return leading_number(envi::take_word(rest));
}

// Some tools repeat the no-data value for each band. That is accepted if all are equal.
void require_one_value(std::string_view value, double first) {
  std::string_view rest = envi::bare_value(value);
  while (const auto number = leading_number(envi::take_word(rest))) {
    if (is_same_no_data(number, first)) continue;
    fail(CUVIS_CUDA_ERROR_UNSUPPORTED,
         "the {} is {}, which is more than one number; give the one that stands for no-data",
         kNoDataKey, envi::excerpt(value));
  }
}

// Rounds a value to the format. Returns nullopt if an integer format cannot represent it.
std::optional<double> rounded_to(int32_t format, double value) {
  const auto [least, greatest] = limits_of(format);
  const bool is_in_range = value >= least && value <= greatest;
  if (is_integer_format(format)) {
    return is_in_range && value == std::trunc(value) ? std::optional(value) : std::nullopt;
  }
  if (format == CUVIS_CUDA_FORMAT_FLOAT64 || !std::isfinite(value)) return value;
  if (format == CUVIS_CUDA_FORMAT_FLOAT16) {
    return is_in_range ? from_half(to_half(static_cast<float>(value))) : NAN;
  }
  // Headers often give the largest float32 with only six digits.
  constexpr double kLargestInSixDigits = 3.40282e38;
  if (std::abs(value) < kLargestInSixDigits) return static_cast<float>(value);
  return std::copysign(double{std::numeric_limits<float>::max()}, value);
}

}  // namespace

std::optional<double> first_no_data_of(const ImageDescription& image) {
  const auto stated = stated_no_data(image);
  return stated ? rounded_to(image.geometry().format, *stated) : std::nullopt;
}

std::optional<double> no_data_of(const ImageDescription& image) {
  if (const auto stated = stated_no_data(image))
    require_one_value(*image.find(kNoDataKey), *stated);
  return first_no_data_of(image);
}

bool is_same_no_data(std::optional<double> one, std::optional<double> other) {
  return one == other || (one && other && std::isnan(*one) && std::isnan(*other));
}

Metadata no_data_key_when_widened(const ImageDescription& image) {
  const auto rounded = first_no_data_of(image);
  if (!rounded || is_same_no_data(rounded, stated_no_data(image))) return {};
  return {{std::string(kNoDataKey), format_text("{}", *rounded)}};
}

// Valid values must be clamped away from the marker. That changes none of them at an end of the
// range that the user's clamp already excludes, so such an end is preferred. Otherwise the marker
// is the end that data seldom reach: the minimum if signed, and the maximum if unsigned.
double no_data_marker(int32_t format, double minimum, double maximum) {
  if (!is_integer_format(format)) return NAN;
  const auto [least, greatest] = limits_of(format);
  const bool is_least_free = minimum >= least + 1;
  const bool is_greatest_free = maximum <= greatest - 1;
  if (least < 0) return is_greatest_free && !is_least_free ? greatest : least;
  return is_least_free && !is_greatest_free ? least : greatest;
}

}  // namespace cuvis_cuda::impl
