#include "geometry/keys/values.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>

#include "base/error.hpp"

namespace cuvis_cuda::impl::envi {
namespace {

constexpr bool is_space(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }

constexpr bool is_punctuation(char letter) {
  return is_space(letter) || letter == ',' || letter == ';' || letter == '{' || letter == '}' ||
         letter == '[' || letter == ']' || letter == '"' || letter == '\'';
}

constexpr bool starts_with_punctuation(std::string_view rest) {
  if (rest.empty() || (rest[0] >= '-' && rest[0] <= '9')) return false;
  return is_punctuation(rest[0]) || rest.starts_with(kNoBreakSpace);
}

using Unwanted = bool (*)(char);

std::string_view without_leading(std::string_view rest, Unwanted unwanted) {
  while (!rest.empty() && (unwanted(rest.front()) || rest.starts_with(kNoBreakSpace))) {
    rest.remove_prefix(unwanted(rest.front()) ? 1 : kNoBreakSpace.size());
  }
  return rest;
}

std::string_view stripped(std::string_view rest, Unwanted unwanted) {
  while (!rest.empty() && (unwanted(rest.back()) || rest.ends_with(kNoBreakSpace))) {
    rest.remove_suffix(unwanted(rest.back()) ? 1 : kNoBreakSpace.size());
  }
  return without_leading(rest, unwanted);
}

// Unlike strtod, from_chars ignores the locale; but it takes no plus sign.
template <class Number>
std::optional<Number> parse_all(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error != std::errc{} || end != word.data() + word.size()) return std::nullopt;
  return number;
}

}  // namespace

std::string_view without_leading_space(std::string_view original) {
  return without_leading(original, is_space);
}

std::string_view trimmed(std::string_view original) { return stripped(original, is_space); }

std::string_view bare_value(std::string_view value) {
  return stripped(value.substr(0, value.find(';')), is_punctuation);
}

std::string excerpt(std::string_view original) {
  size_t length = std::min({original.find('\n'), original.size(), size_t{60}});
  const auto continues_a_letter = [&] { return (original[length] & 0xC0) == 0x80; };
  while (length > 0 && length < original.size() && continues_a_letter()) --length;
  std::string start(original.substr(0, length));
  // Control characters would be interpreted by a terminal.
  std::ranges::replace_if(start, [](unsigned char code) { return code < ' '; }, ' ');
  return format_text("\"{}{}\"", start, length < original.size() ? "..." : "");
}

std::string_view take_word(std::string_view& list) {
  // A semicolon between two words is a separator. At the start of a line or after the closing
  // brace, it starts a comment.
  bool comment_may_follow = false;
  while (starts_with_punctuation(list)) {
    const char mark = list.front();
    size_t length = is_punctuation(mark) ? 1 : kNoBreakSpace.size();
    if (mark == ';' && comment_may_follow) length = std::min(list.find('\n'), list.size());
    comment_may_follow = mark == '\n' || mark == '}' || (comment_may_follow && is_space(mark));
    list.remove_prefix(length);
  }
  const std::string_view start = list;
  while (!list.empty() && !starts_with_punctuation(list)) list.remove_prefix(1);
  return start.substr(0, start.size() - list.size());
}

std::optional<double> parse_number(std::string_view word, int power_of_ten) {
  if (power_of_ten == 0) {
    const auto number = parse_all<double>(word);
    return number && std::isfinite(*number) ? number : std::nullopt;
  }
  const size_t mark = word.find_first_of("eE");
  const auto exponent = mark == std::string_view::npos ? 0 : parse_all<int>(word.substr(mark + 1));
  if (!exponent) return std::nullopt;
  return parse_all<double>(
      format_text("{}e{}", word.substr(0, mark), int64_t{*exponent} + power_of_ten));
}

std::string format_number(double number, int power_of_ten) {
  std::array<char, 400> room{};  // the smallest double has 324 decimals
  const auto written = std::to_chars(room.data(), room.data() + room.size(), std::abs(number),
                                     std::chars_format::fixed);
  const std::string zeros(static_cast<size_t>(std::abs(power_of_ten)), '0');
  std::string digits = zeros + std::string(room.data(), written.ptr);
  const size_t point = std::min(digits.find('.'), digits.size());
  digits.erase(point, 1);
  digits += zeros;
  digits.insert(power_of_ten > 0 ? point - zeros.size() : point + zeros.size(), ".");
  digits.erase(0, std::min(digits.find_first_not_of('0'), digits.find('.') - 1));
  digits.erase(digits.find_last_not_of('0') + 1);
  if (digits.ends_with('.')) digits.pop_back();
  return std::signbit(number) ? "-" + digits : digits;
}

void refuse_utf16(std::string_view contents, const std::string& path) {
  using namespace std::string_view_literals;
  for (const auto start : {"\xFF\xFE"sv, "\xFE\xFF"sv, "E\0N\0"sv, "\0E\0N"sv}) {
    if (contents.starts_with(start)) {
      fail(CUVIS_CUDA_ERROR_UNSUPPORTED, "{} is UTF-16 text; save it as UTF-8", path);
    }
  }
}

std::string normal_text(std::string original) {
  constexpr char kCtrlZ = '\x1A';
  // Most headers need no change, and these searches are much faster than the loop.
  size_t kept = std::min({original.find('\r'), original.find('\0'), original.find(kCtrlZ)});
  if (kept == kNotFound) return original;
  for (size_t at = kept; at < original.size(); ++at) {
    const char letter = original[at];
    if (letter == '\r' && original[at + 1] == '\n') continue;
    const bool padding = letter == '\0' || letter == kCtrlZ;
    original[kept++] = padding ? ' ' : letter;
    if (letter == '\r') original[kept - 1] = '\n';
  }
  original.resize(kept);
  return original;
}

std::string normal_key(std::string_view key) {
  std::string normal;
  for (const char letter : trimmed(key)) {
    normal += letter == '\t' ? ' ' : letter;
    if (normal.ends_with(kNoBreakSpace)) {
      normal.replace(normal.size() - kNoBreakSpace.size(), kNoBreakSpace.size(), 1, ' ');
    }
    if (normal.ends_with("  ")) normal.pop_back();
  }
  return ascii_lowercase(normal);
}

}  // namespace cuvis_cuda::impl::envi
