#include "io/envi/header_writer.hpp"

#include <algorithm>
#include <span>
#include <unordered_set>

#include "base/error.hpp"
#include "geometry/keys/names.hpp"
#include "geometry/keys/values.hpp"
#include "geometry/keys/wavelengths.hpp"
#include "io/envi/encoding.hpp"
#include "io/envi/header.hpp"

namespace cuvis_cuda::impl::envi {
namespace {

// GDAL stops reading a header at a line of 10,000 bytes.
constexpr size_t kMaxLineBytes = 9990;

[[noreturn]] void refuse(std::string_view key, std::string_view reason) {
  fail(CUVIS_CUDA_ERROR_ARGUMENT, "the metadata key {} cannot be saved: {}", excerpt(key), reason);
}

void check_key(std::string_view key) {
  if (key.empty() || key.find_first_of("=\n") != kNotFound || key.find_first_of(";#{") == 0) {
    refuse(key,
           R"(a key cannot be blank, hold "=" or a line break, or start with ";", "#" or "{")");
  }
  // GDAL also matches a key by the part before a colon. That matters for the compression and frame
  // offset keys, which a save does not write itself, so GDAL would use the user's.
  const std::string start = canonical_key(key.substr(0, key.find(':')));
  if (is_encoding_key(key) ||
      (is_encoding_key(start) && (start.ends_with("compression") || start.ends_with("offsets")))) {
    refuse(key, "the header uses that name to describe the data; rename it");
  }
}

std::string format_entry(const MetadataEntry& entry) {
  std::string text = format_text("{} = {}\n", entry.key, entry.value);
  if (opens_list_for_gdal(text) && !entry.value.starts_with('{')) text += ";}\n";
  return text;
}

std::string format_entries(std::span<const MetadataEntry> entries) {
  std::string text;
  for (const auto& entry : entries) text += format_entry(entry);
  return text;
}

// Throws unless the entries, followed by `last_lines`, are read back unchanged. It runs the parser,
// so that the syntax is defined in one place only.
void check_round_trip(std::span<const MetadataEntry> entries, const std::string& last_lines = "") {
  std::vector<Entry> read;
  try {
    read = parse_header("ENVI\n" + format_entries(entries) + last_lines, "the header").entries;
  } catch (const Error& error) {
    if (error.kind() != CUVIS_CUDA_ERROR_DAMAGED) throw;
  }
  for (size_t index = 0; index < entries.size(); ++index) {
    const auto& [key, value] = entries[index];
    if (index >= read.size() || read[index].key != key || read[index].value != value) {
      refuse(key, "a value is either one line, or enclosed in braces that pair up");
    }
  }
}

// GDAL ends a value at the line of its first closing brace, and would read later lines that have an
// "=" as keys. So those lines are joined to it.
void join_lines_that_look_like_keys(MetadataEntry& entry) {
  std::string& value = entry.value;
  const size_t closing = entry.key.find('}') != kNotFound ? 0 : value.find('}');
  const size_t line_end = value.find('\n', closing);
  if (value.find('=', line_end) == kNotFound) return;
  std::ranges::replace(std::span(value).subspan(line_end), '\n', ' ');
}

// Returns the text up to and including the first of the characters in `marks`.
std::string_view first_piece(std::string_view rest, std::string_view marks) {
  return rest.substr(0, std::min(rest.find_first_of(marks), rest.size()) + 1);
}

// Breaks a list's lines to fit GDAL's limit. GDAL joins the lines again, but Spectral Python keeps
// a break that falls inside an item. So lines break after commas, and at spaces only within an item
// that is too long for any line.
void break_long_lines(MetadataEntry& entry) {
  if (!entry.value.starts_with('{') || entry.key.find('}') != kNotFound) return;
  const size_t closing = entry.value.find('}');
  std::string broken;
  size_t column = entry.key.size() + 3;
  const auto append = [&](std::string_view piece) {
    const bool inside = piece.data() <= entry.value.data() + closing;
    const size_t width = piece.size() - (piece.ends_with('\n') ? 1 : 0);
    if (inside && !broken.empty() && column > 0 && column + width > kMaxLineBytes) {
      broken += '\n';
      column = 0;
    }
    broken += piece;
    column = piece.ends_with('\n') ? 0 : column + piece.size();
    return piece.size();
  };
  for (std::string_view rest = entry.value; !rest.empty();) {
    std::string_view item = first_piece(rest, ",\n");
    rest.remove_prefix(item.size());
    const bool fits = (broken.empty() ? column : 0) + item.size() <= kMaxLineBytes;
    while (!item.empty()) item.remove_prefix(append(fits ? item : first_piece(item, " ")));
  }
  entry.value = std::move(broken);
}

bool has_only_short_lines(std::string_view lines) {
  for (size_t start = 0; start < lines.size(); start = lines.find('\n', start) + 1) {
    if (lines.find('\n', start) - start > kMaxLineBytes) return false;
  }
  return true;
}

// Adds the braces that a multi-line description needs. Spectral Python strips them, so metadata
// that came from there lacks them.
void enclose_description(MetadataEntry& entry) {
  auto& [key, value] = entry;
  if (key == "description" && !value.starts_with('{') && value.find('\n') != kNotFound) {
    value = '{' + value + '}';
  }
}

// Returns the metadata in the form and order in which it is written, or throws if it cannot be.
Metadata entries_to_write(const Metadata& metadata) {
  Metadata entries;
  Metadata too_long;
  std::unordered_set<std::string> keys;
  for (const auto& [key, value] : metadata) {
    MetadataEntry entry{canonical_key(normal_key(normal_text(key))),
                        std::string(trimmed(normal_text(value)))};
    check_key(entry.key);
    if (!keys.insert(entry.key).second) refuse(key, "another differs from it in spaces alone");
    enclose_description(entry);
    check_round_trip({&entry, 1});
    join_lines_that_look_like_keys(entry);
    break_long_lines(entry);
    Metadata& group = has_only_short_lines(format_entry(entry)) ? entries : too_long;
    group.push_back(std::move(entry));
  }
  // GDAL stops reading at a line that is too long, so such entries go last, where they hide no
  // others.
  entries.insert(entries.end(), too_long.begin(), too_long.end());
  // Check them together too: an unpaired brace in one value can pair up with one in another.
  check_round_trip(entries);
  return entries;
}

std::string take_file_type(Metadata& entries, uint64_t bands) {
  const auto is_file_type = [](const auto& entry) { return entry.key == kFileTypeKey; };
  std::string type(kStandardFileType);
  for (const auto& entry : entries) {
    if (!is_file_type(entry)) continue;
    type = bare_value(entry.value);
    if (names_other_format(type) || type.find_first_of("{\n") != kNotFound) {
      refuse(entry.key,
             format_text("a save writes raw ENVI data, and {} is not that", excerpt(type)));
    }
  }
  // Spectral Python recognizes a spectral library only by this exact spelling.
  if (is_spectral_library(entries, bands)) type = kLibraryFileType;
  std::erase_if(entries, is_file_type);
  return type;
}

}  // namespace

std::string format_header(const ImageDescription& description, const Notes& notes) {
  Metadata entries = entries_to_write(description.metadata());
  const Geometry& geometry = description.geometry();
  put_wavelengths(entries, description.wavelengths(), geometry.bands);
  std::string header =
      "ENVI\n" + format_encoding(geometry, take_file_type(entries, geometry.bands));
  header += format_notes(notes);
  // Comments go before the keys, where a brace in a comment cannot pair up with one in a value. But
  // a comment that is too long for GDAL must go after the keys, or GDAL would never reach them.
  const std::string comments = format_comments(description.comments());
  if (has_only_short_lines(comments)) {
    header += comments + format_entries(entries);
  } else {
    check_round_trip(entries, comments);
    header += format_entries(entries) + comments;
  }
  if (header.size() > kMaxHeaderBytes) {
    fail(CUVIS_CUDA_ERROR_LIMIT, "the header would hold {} bytes, and the limit is {}",
         grouped(header.size()), grouped(kMaxHeaderBytes));
  }
  return header;
}

}  // namespace cuvis_cuda::impl::envi
