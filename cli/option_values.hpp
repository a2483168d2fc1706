#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "common/clock.hpp"
#include "conversion/arguments.hpp"
#include "cube/description.hpp"
#include "cube/device.hpp"

// The kinds of value that the options in command_line.cpp take.
namespace cli::option_values {

// Turns an option's text into a Value.
template <class Value>
struct Parser {
  // Stands for the value in --help.
  std::string placeholder;
  // Completes the error message "--option takes ...".
  std::string expected;
  // Returns nothing if the text is not such a value.
  std::function<std::optional<Value>(const std::string&)> parse;
};

// Parses one item of a list, which may have spaces after its commas.
template <class Number>
std::optional<Number> parse_item(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  return parse_number<Number>(text);
}

// Returns NaN, which fails every comparison, if the text is not a number.
inline double parse_double(const std::string& text) {
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  return *end == '\0' ? number : std::nan("");
}

// CLI11's own conversion of integers would read 010 as octal, and wrap -1 around.
template <class Integer>
Parser<Integer> whole_number(const char* placeholder, uint64_t min,
                             uint64_t max = std::numeric_limits<Integer>::max()) {
  const std::string limit = max == UINT64_MAX ? "" : format_text(" to {}", max);
  return {placeholder, format_text("a whole number from {}{}", min, limit), [=](const auto& text) {
            const auto number = parse_number<Integer>(text);
            return number >= min && number <= max ? number : std::nullopt;
          }};
}

// Items separated by commas.
template <class Item>
Parser<std::vector<Item>> list_of(const Parser<Item>& item, const char* expected) {
  return {"LIST", expected, [item](const auto& text) -> std::optional<std::vector<Item>> {
            std::vector<Item> list;
            for (const auto& part : split(text, ',')) {
              const auto value = item.parse(part);
              if (!value) return std::nullopt;
              list.push_back(*value);
            }
            return list;
          }};
}

// The name of one of the choices, in upper or lower case.
template <class Choice>
Parser<Choice> one_of(const char* placeholder, const char* expected, auto name_of,
                      std::initializer_list<Choice> choices) {
  return {placeholder, expected, [name_of, all = std::vector(choices)](const auto& text) {
            const auto is_named = [&](Choice one) { return ascii_lowercase(text) == name_of(one); };
            const auto found = std::ranges::find_if(all, is_named);
            return found == all.end() ? std::nullopt : std::optional(*found);
          }};
}

// Two numbers in rising order. Either may be left out, and is then infinite.
inline Parser<std::pair<double, double>> interval(const char* placeholder, const char* expected,
                                                  char separator) {
  return {placeholder, expected, [separator](const std::string& text) {
            const auto ends = split(text, separator);
            const auto min = ends.front().empty() ? -HUGE_VAL : parse_item<double>(ends.front());
            const auto max = ends.back().empty() ? HUGE_VAL : parse_item<double>(ends.back());
            const bool is_valid = ends.size() == 2 && text.size() > 1 && min && max && *min <= *max;
            return is_valid ? std::optional(std::pair{*min, *max}) : std::nullopt;
          }};
}

// "10-20", "10-" or "10".
inline const Parser<IndexRange> kIndexRange{
    "FIRST-LAST", "FIRST-LAST, counted from 1", [](const std::string& text) {
      const auto ends = split(text, '-');
      const IndexRange range{parse_item<uint64_t>(ends.front()).value_or(0),
                             parse_item<uint64_t>(ends.back())};
      const bool has_valid_end = ends.back().empty() || range.last >= range.first;
      return ends.size() <= 2 && range.first >= 1 && has_valid_end ? std::optional(range)
                                                                   : std::nullopt;
    }};

inline const Parser<double> kFiniteNumber{.parse = [](const std::string& text) {
  const auto number = parse_item<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}};

// Text that is not a list of numbers names a file.
inline const Parser<WhiteReflectance> kWhiteReflectance{
    "LIST|FILE", "a fraction, one for each band, or a file", [](const std::string& text) {
      const auto fractions = list_of(kFiniteNumber, "").parse(text);
      return std::optional(fractions ? WhiteReflectance{*fractions} : WhiteReflectance{{}, text});
    }};

inline const Parser<Seconds> kSeconds{
    "SECONDS", "a number of seconds above 0", [](const std::string& text) {
      const double number = parse_double(text);
      return number > 0 ? std::optional(Seconds(number)) : std::nullopt;
    }};

inline const Parser<double> kRate{
    "RATE|max", "a number from 0.001, or max", [](const std::string& text) {
      const double rate = text == "max" ? HUGE_VAL : parse_double(text);
      return rate >= 0.001 ? std::optional(rate) : std::nullopt;
    }};

inline const Parser<std::string> kPngPath{
    "X.png", "a name that ends in .png", [](const std::string& text) {
      return ascii_lowercase(text).ends_with(".png") ? std::optional(text) : std::nullopt;
    }};

inline const Parser<int> kDevice{"N|host", "a GPU's number or host", [](const std::string& text) {
                                   if (ascii_lowercase(text) == "host")
                                     return std::optional<int>(kHostDevice);
                                   const auto number = parse_number<int>(text);
                                   return number >= 0 ? number : std::nullopt;
                                 }};

inline const auto kBackend =
    one_of("NAME", "auto, vmm, pool, legacy or host", backend_name,
           {Backend::kAuto, Backend::kVmm, Backend::kPool, Backend::kLegacy, Backend::kHost});

using enum cuvis_cuda::Format;
inline const auto kFormat =
    one_of("TYPE", "uint8, uint16, uint32, int16, int32, float16, float32 or float64",
           cuvis_cuda::format_name,
           {kUint8, kUint16, kUint32, kInt16, kInt32, kFloat16, kFloat32, kFloat64});

using enum cuvis_cuda::Layout;
inline const auto kLayout =
    one_of("NAME", "bip, bil or bsq", cuvis_cuda::layout_name, {kBip, kBil, kBsq});

}  // namespace cli::option_values
