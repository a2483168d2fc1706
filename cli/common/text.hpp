#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace cli {

using cuvis_cuda::impl::ascii_lowercase;
using cuvis_cuda::impl::format_text;

// 55136800 as "55.1 MB".
std::string format_size(uint64_t bytes);
// "1 frame", "2 frames".
std::string format_count(uint64_t count, std::string_view noun);
std::string join_with_commas(std::span<const std::string> words);

// Keeps empty parts, so there is always at least one.
std::vector<std::string> split(std::string_view text, char separator);
// A line feed at the end starts no further line.
std::vector<std::string> split_lines(std::string_view text);

// Returns nothing unless the whole text is a decimal number that the type can hold.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return end == text.end() && error == std::errc() ? std::optional(number) : std::nullopt;
}

// Two lower-case digits for each byte.
std::string to_hex(std::span<const std::byte> bytes);
// Returns nothing unless the text is pairs of hexadecimal digits.
std::optional<std::string> from_hex(std::string_view digits);

// Makes any bytes one line of valid UTF-8 that is safe for a terminal: control characters are
// written like \u001b, and a byte that is not UTF-8 becomes U+FFFD. JSON stays valid JSON.
std::string escape_controls(std::string_view bytes);

}  // namespace cli
