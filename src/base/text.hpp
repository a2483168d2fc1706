#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace cuvis_cuda::impl {

std::string vformat_text(fmt::string_view format, fmt::format_args arguments);

// Like fmt::format. fmt is used header-only so that the library needs no libfmt, and going through
// vformat_text() compiles the formatter only once.
template <class... Args>
std::string format_text(fmt::format_string<Args...> format, Args&&... arguments) {
  return vformat_text(format, fmt::make_format_args(arguments...));
}

// Formats a number with thousands separators: "1,546,280".
std::string grouped(uint64_t number);

std::string ascii_lowercase(std::string_view original);

// Returns the text as one line of UTF-8 that is safe to print: unprintable characters are escaped,
// as in \n or \x1b.
std::string printable(std::string_view original);

}  // namespace cuvis_cuda::impl
