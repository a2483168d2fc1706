#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/digits.hpp"
#include "base/text.hpp"

namespace cli {

using cuvis_cuda::impl::ascii_lowercase;
using cuvis_cuda::impl::format_text;
using cuvis_cuda::impl::from_hex;
using cuvis_cuda::impl::parse_number;
using cuvis_cuda::impl::to_hex;

// 55136800 as "55.1 MB".
std::string format_size(uint64_t bytes);
// "1 frame", "2 frames".
std::string format_count(uint64_t count, std::string_view noun);
// "29.9 fps", "700.0 lines/s".
std::string format_rate(double per_second, bool is_lines);
std::string join_with_commas(std::span<const std::string> words);

// Keeps empty parts, so there is always at least one.
std::vector<std::string> split(std::string_view text, char separator);
// A line feed at the end starts no further line.
std::vector<std::string> split_lines(std::string_view text);

// Makes any bytes one line of valid UTF-8 that is safe for a terminal: control characters are
// written like \u001b, and a byte that is not UTF-8 becomes U+FFFD. JSON stays valid JSON.
std::string escape_controls(std::string_view bytes);

}  // namespace cli
