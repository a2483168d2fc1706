#include "io/envi/companions.hpp"

#include <charconv>
#include <cstdint>
#include <unordered_set>

#include "base/text.hpp"
#include "geometry/keys/values.hpp"
#include "io/envi/file_names.hpp"

namespace cuvis_cuda::impl::envi {
namespace {

// A file name has at most 255 bytes, which the key shares with the cube's name.
constexpr size_t kMaxKeyBytesInName = 100;

std::string escaped_byte(char byte) { return format_text("%{:02X}", static_cast<uint8_t>(byte)); }

bool needs_no_escape(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
         (byte >= '0' && byte <= '9') || static_cast<uint8_t>(byte) >= 0x80 ||
         std::string_view(" _-+()").find(byte) != std::string_view::npos;
}

// A key such as "raw" must be escaped, since x.raw.hdr would be the header of the cube's own data.
bool is_extension_of_a_cube(const std::string& word) {
  const std::string name = "x." + ascii_lowercase(word);
  return has_data_extension(name) || has_header_extension(name);
}

}  // namespace

std::string escaped_key(std::string_view key) {
  // Spaces at either end are escaped too, since read_note() trims them.
  const size_t start = key.size() - without_leading_space(key).size();
  const size_t end = start + trimmed(key).size();
  std::string escaped;
  for (size_t at = 0; at < key.size(); ++at) {
    const bool stays = at >= start && at < end && needs_no_escape(key[at]);
    escaped += stays ? std::string(1, key[at]) : escaped_byte(key[at]);
  }
  return escaped;
}

std::string unescaped_key(std::string_view escaped) {
  std::string key;
  while (!escaped.empty()) {
    uint8_t byte = 0;
    const bool is_escape =
        escaped.starts_with('%') && escaped.size() >= 3 &&
        std::from_chars(escaped.data() + 1, escaped.data() + 3, byte, 16).ptr == escaped.data() + 3;
    key += is_escape ? static_cast<char>(byte) : escaped.front();
    escaped.remove_prefix(is_escape ? 3 : 1);
  }
  return key;
}

std::vector<std::string> companion_headers(const std::string& cube_header,
                                           const std::vector<std::string>& keys) {
  // x.hdr and x.raw.hdr may both be headers of one cube.
  std::string name = without_extension(cube_header);
  if (has_data_extension(name)) name = without_extension(name);

  std::vector<std::string> headers;
  std::unordered_set<std::string> taken;  // in lower case: some file systems ignore case
  for (const std::string& key : keys) {
    std::string word = escaped_key(key);
    if (is_extension_of_a_cube(word)) word.replace(0, 1, escaped_byte(word.front()));
    if (word.size() > kMaxKeyBytesInName) {
      size_t length = kMaxKeyBytesInName;
      while (length > 1 && (word[length] & 0xC0) == 0x80) --length;  // cut between UTF-8 characters
      word.resize(length);
    }
    // A suffix with "~" cannot collide with another key, since escaped_key() escapes that
    // character.
    if (!taken.insert(ascii_lowercase(word)).second) word += format_text("~{}", headers.size() + 1);
    headers.push_back(format_text("{}.{}.hdr", name, word));
  }
  return headers;
}

}  // namespace cuvis_cuda::impl::envi
