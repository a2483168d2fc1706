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
constexpr size_t kMaxAttributes = 64;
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

// Removes a word from the start of `rest`, after any white space, and returns it.
std::string_view take_name(std::string_view& rest) {
  const auto is_blank = [](uint8_t code) { return code <= ' '; };
  const auto* start = std::ranges::find_if_not(rest, is_blank);
  const auto* end = std::find_if(start, rest.end(), [&](char letter) {
    return is_blank(static_cast<uint8_t>(letter)) || letter == '=' || letter == '>' ||
           letter == '/';
  });
  rest = {end, rest.end()};
  return {start, end};
}

// Reads a start tag's name and attributes, and leaves `rest` at its ">" or "/>".
bool take_start_tag(std::string_view& rest, XmlElement& element) {
  const std::string_view name = take_name(rest);
  element.name = name.substr(name.find(':') + 1);
  element.attributes.clear();
  for (auto key = take_name(rest); !key.empty(); key = take_name(rest)) {
    const auto* opening = std::ranges::find_if(
        rest, [](char letter) { return letter != '=' && static_cast<uint8_t>(letter) > ' '; });
    if (opening == rest.end() || (*opening != '"' && *opening != '\'')) return false;
    const auto* closing = std::find(opening + 1, rest.end(), *opening);
    if (closing == rest.end()) return false;
    if (element.attributes.size() < kMaxAttributes)
      element.attributes.emplace_back(key, std::string_view(opening + 1, closing));
    rest = {closing + 1, rest.end()};
  }
  return !name.empty() && (rest.starts_with('>') || rest.starts_with("/>"));
}

// Returns the position of the end of a comment, a declaration or character data.
size_t end_of_markup(std::string_view rest) {
  if (rest.starts_with("<!--")) return rest.find("-->");
  return rest.starts_with(kDataStart) ? rest.find("]]>") : rest.find('>');
}

std::string_view text_at_start_of(std::string_view rest) {
  const size_t end = rest.find('<');
  return rest.substr(0, end == 0 && rest.starts_with(kDataStart) ? rest.find("]]>") : end);
}

}  // namespace

std::string_view XmlElement::escaped_attribute(std::string_view wanted) const {
  for (const auto& [key, value] : attributes) {
    if (key == wanted) return value;
  }
  return "";
}

std::string XmlElement::attribute(std::string_view wanted) const {
  return xml_unescaped(escaped_attribute(wanted));
}

std::string XmlElement::text() const {
  if (!escaped_text.starts_with(kDataStart)) return xml_unescaped(escaped_text);
  return std::string(escaped_text.substr(kDataStart.size()));
}

bool for_each_element(std::string_view xml, const std::function<void(const XmlElement&)>& visit) {
  XmlElement element{};
  for (size_t start = xml.find('<'); start != kNotFound; start = xml.find('<')) {
    xml.remove_prefix(start);
    const char kind = xml.size() > 1 ? xml[1] : '<';
    const bool is_end_tag = kind == '/';
    if (is_end_tag || kind == '?' || kind == '!') {
      const size_t end = is_end_tag ? xml.find('>') : end_of_markup(xml);
      if (end == kNotFound || (is_end_tag && element.depth-- == 0)) return false;
      xml.remove_prefix(end);
      continue;
    }
    xml.remove_prefix(1);
    if (!take_start_tag(xml, element)) return false;
    const bool is_empty = xml.starts_with('/');
    element.escaped_text = is_empty ? "" : text_at_start_of(xml.substr(1));
    visit(element);
    if (!is_empty) ++element.depth;
  }
  return element.depth == 0;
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
  size_t mark = text.find('&');
  if (mark == kNotFound) return std::string(text);
  std::string plain;
  for (; mark != kNotFound; mark = text.find('&')) {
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
