#include "io/tiff/metadata/xml.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.hpp"
#include "geometry/keys/values.hpp"

namespace cuvis_cuda::impl::tiff {
namespace {

using envi::kNotFound;

constexpr auto kEntities = std::to_array<std::pair<char, std::string_view>>(
    {{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\'', "&apos;"}});
constexpr std::string_view kDataStart = "<![CDATA[";

// Appends what the entity at the start of `rest` stands for. Returns its length, or 0 for none.
size_t append_entity(std::string_view rest, std::string& text) {
  for (const auto& [letter, entity] : kEntities) {
    if (!rest.starts_with(entity)) continue;
    text += letter;
    return entity.size();
  }
  if (!rest.starts_with("&#")) return 0;
  const bool is_hex = rest.starts_with("&#x");
  const std::string_view digits = rest.substr(is_hex ? 3 : 2, 9);
  uint32_t code = 0;
  const char* end = std::from_chars(digits.begin(), digits.end(), code, is_hex ? 16 : 10).ptr;
  if (code == 0 || code > 0x10FFFF || end == digits.end() || *end != ';') return 0;
  append_utf8(text, code);
  return static_cast<size_t>(end + 1 - rest.data());
}

// Returns the position of the ">" that ends the tag at the start of `rest`.
size_t end_of_tag(std::string_view rest) {
  char quote = 0;
  for (size_t at = 0; at < rest.size(); ++at) {
    const char letter = rest[at];
    if (quote != 0) {
      if (letter == quote) quote = 0;
    } else if (letter == '>') {
      return at;
    } else if (letter == '"' || letter == '\'') {
      quote = letter;
    }
  }
  return kNotFound;
}

size_t end_of_markup(std::string_view rest) {
  if (rest.starts_with("<!--")) return rest.find("-->");
  return rest.starts_with(kDataStart) ? rest.find("]]>") : end_of_tag(rest);
}

std::string_view text_at_start_of(std::string_view rest) {
  return rest.substr(0, rest.starts_with(kDataStart) ? rest.find("]]>") : rest.find('<'));
}

}  // namespace

std::string XmlElement::attribute(std::string_view wanted) const {
  for (std::string_view rest = attributes;;) {
    const size_t equals = rest.find('=');
    size_t opening = equals;
    while (opening < rest.size() && rest[opening] != '"' && rest[opening] != '\'') ++opening;
    if (opening >= rest.size()) return "";
    const size_t closing = rest.find(rest[opening], opening + 1);
    if (closing == kNotFound) return "";
    if (envi::trimmed(rest.substr(0, equals)) == wanted)
      return xml_unescaped(rest.substr(opening + 1, closing - opening - 1));
    rest.remove_prefix(closing + 1);
  }
}

std::string XmlElement::text() const {
  if (!escaped_text.starts_with(kDataStart)) return xml_unescaped(escaped_text);
  return std::string(escaped_text.substr(kDataStart.size()));
}

bool for_each_element(std::string_view xml, const std::function<void(const XmlElement&)>& visit) {
  uint64_t depth = 0;
  for (size_t start = xml.find('<'); start != kNotFound; start = xml.find('<')) {
    xml.remove_prefix(start);
    const size_t end = end_of_markup(xml);
    if (end == kNotFound || end == 1) return false;
    std::string_view tag = xml.substr(1, end - 1);
    xml.remove_prefix(end + 1);
    if (tag.starts_with('?') || tag.starts_with('!')) continue;
    if (tag.starts_with('/')) {
      if (depth-- == 0) return false;
      continue;
    }
    const bool is_empty = tag.ends_with('/');
    if (is_empty) tag.remove_suffix(1);
    const std::string_view name(
        tag.begin(), std::ranges::find_if(tag, [](uint8_t code) { return code <= ' '; }));
    visit({name.substr(name.find(':') + 1), depth, tag.substr(name.size()),
           is_empty ? "" : text_at_start_of(xml)});
    if (!is_empty) ++depth;
  }
  return depth == 0;
}

std::string xml_escaped(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const auto* entity = std::ranges::find(kEntities, letter, [](auto pair) { return pair.first; });
    if (entity != kEntities.end()) {
      escaped += entity->second;
    } else if (static_cast<uint8_t>(letter) < ' ' && letter != '\n' && letter != '\t') {
      escaped += format_text("&#{};", int{letter});
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

std::string xml_unescaped(std::string_view text) {
  std::string plain;
  for (size_t mark = text.find('&'); mark != kNotFound; mark = text.find('&')) {
    plain += text.substr(0, mark);
    const size_t length = append_entity(text.substr(mark), plain);
    if (length == 0) plain += '&';
    text.remove_prefix(mark + std::max<size_t>(length, 1));
  }
  plain += text;
  return plain;
}

void append_utf8(std::string& text, uint32_t code_point) {
  constexpr auto kFirstOfLength = std::to_array<uint32_t>({0x80, 0x800, 0x10000});
  constexpr auto kLeadingBits = std::to_array<uint32_t>({0x00, 0xC0, 0xE0, 0xF0});
  auto following = static_cast<size_t>(std::ranges::upper_bound(kFirstOfLength, code_point) -
                                       kFirstOfLength.begin());
  text += static_cast<char>(kLeadingBits[following] | code_point >> (6 * following));
  while (following-- > 0)
    text += static_cast<char>(0x80U | (code_point >> (6 * following) & 0x3FU));
}

}  // namespace cuvis_cuda::impl::tiff
