#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace cli {

std::string vtext(fmt::string_view format, fmt::format_args arguments);

// fmt is header-only here; this compiles it once.
template <class... Args>
std::string text(fmt::format_string<Args...> format, Args&&... arguments) {
  return vtext(format, fmt::make_format_args(arguments...));
}

// 55136800 as "55.1 MB".
std::string readable_size(uint64_t bytes);
// "1 frame", "2 frames".
std::string counted(uint64_t count, std::string_view noun);
// Two lower-case digits for each byte.
std::string hexadecimal(std::span<const uint8_t> bytes);
std::string joined(std::span<const std::string> words);
// The word is in lower case, and what was given in any.
bool is_word(std::string_view given, std::string_view word);

// Both give one line of valid UTF-8 that cannot steer a terminal, whatever the bytes: control
// characters are spelled as \u001b, and a byte that is not UTF-8 becomes U+FFFD.
std::string printable(std::string_view bytes);
std::string json_string(std::string_view bytes);

}  // namespace cli
