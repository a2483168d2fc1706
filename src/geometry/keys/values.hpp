#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cuvis_cuda::impl::envi {

constexpr size_t kNowhere = std::string_view::npos;

// Text pasted from a web page or a document has these where spaces seem to be.
constexpr std::string_view kNoBreakSpace = "\u00A0";

std::string_view without_leading_space(std::string_view original);
std::string_view trimmed(std::string_view original);

// With every line end as LF, and the padding of old editors and C programs as spaces.
std::string normal_text(std::string original);
// In lower case, with one space between words.
std::string normal_key(std::string_view key);

// A value that is one word or number, without braces, quotes, a closing comma or a comment.
std::string_view bare(std::string_view value);

// The start of a text's first line, in quotes, for a message.
std::string excerpt(std::string_view original);

// Takes the next word from a list, whichever way its words are set apart; empty at its end.
std::string_view take_word(std::string_view& list);

// A finite decimal number times a power of ten, rounded once: 0.3765 and 3 give exactly 376.5.
std::optional<double> parse_number(std::string_view word, int power_of_ten = 0);

// The shortest plain decimal from which parse_number, with the same power, gives the number back.
std::string format_number(double number, int power_of_ten);

}  // namespace cuvis_cuda::impl::envi
