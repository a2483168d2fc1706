#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace cuvis_cuda::impl {

std::string vformat_text(fmt::string_view format, fmt::format_args arguments);

// fmt is header-only here, so that the library links no libfmt; this compiles it once.
template <class... Args>
std::string format_text(fmt::format_string<Args...> format, Args&&... arguments) {
  return vformat_text(format, fmt::make_format_args(arguments...));
}

// 1546280 as "1,546,280".
std::string grouped(uint64_t number);

std::string ascii_lowercase(std::string_view original);

// One line of UTF-8 that cannot steer a terminal: what is not printable is spelled as \n or \x1b.
std::string printable(std::string_view original);

}  // namespace cuvis_cuda::impl
