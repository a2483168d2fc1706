#include "base/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <locale>

namespace cli {
namespace {

constexpr char32_t kReplacement = U'\uFFFD';

struct Character {
  char32_t code;
  size_t length;
};

Character first_character(std::u8string_view bytes) {
  static const auto& utf8 =
      std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  std::mbstate_t state{};
  char32_t code = 0;
  const char8_t* read = nullptr;
  char32_t* written = nullptr;
  utf8.in(state, bytes.data(), bytes.data() + bytes.size(), read, &code, &code + 1, written);
  // libstdc++ 12 lets surrogates through.
  if (written == &code || (code >= 0xD800 && code <= 0xDFFF)) return {kReplacement, 1};
  return {code, static_cast<size_t>(read - bytes.data())};
}

// The last two ranges break lines and reverse the direction of writing.
bool is_control(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string escaped(std::string_view original, std::u32string_view backslashed) {
  const std::u8string bytes(original.begin(), original.end());
  std::string result;
  for (size_t at = 0; at < bytes.size();) {
    const auto [code, length] = first_character(std::u8string_view(bytes).substr(at));
    if (is_control(code)) {
      result += text("\\u{:04x}", uint32_t{code});
    } else {
      if (backslashed.find(code) != std::u32string_view::npos) result += '\\';
      result += code == kReplacement ? "\uFFFD" : original.substr(at, length);
    }
    at += length;
  }
  return result;
}

}  // namespace

std::string vtext(fmt::string_view format, fmt::format_args arguments) {
  return fmt::vformat(format, arguments);
}

std::string readable_size(uint64_t bytes) {
  if (bytes < 1000) return text("{} B", bytes);
  double amount = static_cast<double>(bytes) / 1000;
  std::string_view prefixes = "kMGTPE";
  for (; amount >= 999.95; prefixes.remove_prefix(1)) amount /= 1000;
  return text("{:.1f} {}B", amount, prefixes.front());
}

std::string counted(uint64_t count, std::string_view noun) {
  return text("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string hexadecimal(std::span<const uint8_t> bytes) {
  return text("{:02x}", fmt::join(bytes, ""));
}

std::string joined(std::span<const std::string> words) {
  return text("{}", fmt::join(words, ", "));
}

bool is_word(std::string_view given, std::string_view word) {
  return std::ranges::equal(given, word, {},
                            [](unsigned char letter) { return std::tolower(letter); });
}

std::string printable(std::string_view bytes) { return escaped(bytes, U""); }

std::string json_string(std::string_view bytes) { return '"' + escaped(bytes, U"\"\\") + '"'; }

}  // namespace cli
