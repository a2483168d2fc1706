#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// Numbers and bytes as digits.
namespace cuvis_cuda::impl {

// Returns nothing unless the whole text is a decimal number that the type can hold.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return end == text.end() && error == std::errc() ? std::optional(number) : std::nullopt;
}

// Two lower-case digits for each byte.
inline std::string to_hex(std::span<const std::byte> bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string digits;
  for (const std::byte byte : bytes) {
    digits += kDigits[std::to_integer<size_t>(byte) / 16];
    digits += kDigits[std::to_integer<size_t>(byte) % 16];
  }
  return digits;
}

// Returns nothing unless the text is pairs of hexadecimal digits.
inline std::optional<std::string> from_hex(std::string_view digits) {
  std::string bytes;
  for (; digits.size() >= 2; digits.remove_prefix(2)) {
    const std::string_view pair = digits.substr(0, 2);
    uint8_t byte = 0;
    if (std::from_chars(pair.begin(), pair.end(), byte, 16).ptr != pair.end()) break;
    bytes += static_cast<char>(byte);
  }
  return digits.empty() ? std::optional(bytes) : std::nullopt;
}

}  // namespace cuvis_cuda::impl
