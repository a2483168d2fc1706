#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cuvis_cuda::impl::envi {

constexpr size_t kNotFound = std::string_view::npos;

// Text pasted from a web page or a document often has no-break spaces in place of spaces.
constexpr std::string_view kNoBreakSpace = "\u00A0";

std::string_view without_leading_space(std::string_view original);
std::string_view trimmed(std::string_view original);

// Throws if a file's contents start with UTF-16's byte order mark, or with "EN" in UTF-16.
void refuse_utf16(std::string_view contents, const std::string& path);
// Converts line endings to LF, and NUL and Ctrl-Z, with which C programs and old editors pad files,
// to spaces.
std::string normal_text(std::string original);
// Converts a key to lower case, with one space between words.
std::string normal_key(std::string_view key);

// Strips braces, quotes, a trailing comma and a comment from a value that is one word or number.
std::string_view bare_value(std::string_view value);

// Returns the start of a text's first line in quotes, for an error message.
std::string excerpt(std::string_view original);

// Removes the next word from a list and returns it, or "" at the end. White space, commas,
// semicolons, brackets and quotes all separate words.
std::string_view take_word(std::string_view& list);

// Parses a finite decimal number and multiplies it by a power of ten, with a single rounding:
// "0.3765" and 3 give exactly 376.5.
std::optional<double> parse_number(std::string_view word, int power_of_ten = 0);

// The inverse of parse_number(): the shortest decimal without an exponent that parses back to the
// number with the same power of ten.
std::string format_number(double number, int power_of_ten);

}  // namespace cuvis_cuda::impl::envi
