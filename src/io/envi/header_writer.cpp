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
constexpr size_t kLongestLine = 9990;

[[noreturn]] void refuse(std::string_view key, std::string_view reason) {
  fail(CUVIS_CUDA_ERROR_ARGUMENT, "the metadata key {} cannot be saved: {}", excerpt(key), reason);
}

void check_key(std::string_view key) {
  if (key.empty() || key.find_first_of("=\n") != kNowhere || key.find_first_of(";#{") == 0) {
    refuse(key,
           R"(a key cannot be blank, hold "=" or a line break, or start with ";", "#" or "{")");
  }
  // GDAL finds a key by what precedes a colon too, which matters for those that we do not write.
  const std::string start = canonical_key(key.substr(0, key.find(':')));
  if (is_encoding_key(key) ||
      (is_encoding_key(start) && (start.ends_with("compression") || start.ends_with("offsets")))) {
    refuse(key, "the header uses that name to describe the data; rename it");
  }
}

std::string format_entry(const MetadataEntry& entry) {
  std::string spelled = format_text("{} = {}\n", entry.key, entry.value);
  if (opens_list_for_gdal(spelled) && !entry.value.starts_with('{')) spelled += ";}\n";
  return spelled;
}

std::string format_entries(std::span<const MetadataEntry> entries) {
  std::string spelled;
  for (const auto& entry : entries) spelled += format_entry(entry);
  return spelled;
}

// The parser is the one judge of what a text means.
void check_reading(std::span<const MetadataEntry> entries, const std::string& last_lines = "") {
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

// GDAL ends a value with the line of its first closing brace, and takes what follows for keys.
void join_lines_that_look_like_keys(MetadataEntry& entry) {
  std::string& value = entry.value;
  const size_t closing = entry.key.find('}') != kNowhere ? 0 : value.find('}');
  const size_t line_end = value.find('\n', closing);
  if (value.find('=', line_end) == kNowhere) return;
  std::ranges::replace(std::span(value).subspan(line_end), '\n', ' ');
}

// The text up to and including the first of these marks.
std::string_view first_piece(std::string_view rest, std::string_view marks) {
  return rest.substr(0, std::min(rest.find_first_of(marks), rest.size()) + 1);
}

// GDAL joins the lines again, but Spectral Python keeps a break that falls inside a list's item. So
// lines break after commas, and at spaces only within an item that no line can hold.
void break_long_lines(MetadataEntry& entry) {
  if (!entry.value.starts_with('{') || entry.key.find('}') != kNowhere) return;
  const size_t closing = entry.value.find('}');
  std::string broken;
  size_t column = entry.key.size() + 3;
  const auto append = [&](std::string_view piece) {
    const bool inside = piece.data() <= entry.value.data() + closing;
    const size_t width = piece.size() - (piece.ends_with('\n') ? 1 : 0);
    if (inside && !broken.empty() && column > 0 && column + width > kLongestLine) {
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
    const bool fits = (broken.empty() ? column : 0) + item.size() <= kLongestLine;
    while (!item.empty()) item.remove_prefix(append(fits ? item : first_piece(item, " ")));
  }
  entry.value = std::move(broken);
}

bool has_only_short_lines(std::string_view lines) {
  for (size_t start = 0; start < lines.size(); start = lines.find('\n', start) + 1) {
    if (lines.find('\n', start) - start > kLongestLine) return false;
  }
  return true;
}

// Spectral Python gives a description without its braces, which one of several lines needs.
void enclose_description(MetadataEntry& entry) {
  auto& [key, value] = entry;
  if (key == "description" && !value.starts_with('{') && value.find('\n') != kNowhere) {
    value = '{' + value + '}';
  }
}

Metadata writable(const Metadata& metadata) {
  Metadata entries;
  Metadata too_long;
  std::unordered_set<std::string> keys;
  for (const auto& [key, value] : metadata) {
    MetadataEntry entry{canonical_key(normal_key(normal_text(key))),
                        std::string(trimmed(normal_text(value)))};
    check_key(entry.key);
    if (!keys.insert(entry.key).second) refuse(key, "another differs from it in spaces alone");
    enclose_description(entry);
    check_reading({&entry, 1});
    join_lines_that_look_like_keys(entry);
    break_long_lines(entry);
    Metadata& group = has_only_short_lines(format_entry(entry)) ? entries : too_long;
    group.push_back(std::move(entry));
  }
  // A line that cannot be broken must hide no other key from GDAL.
  entries.insert(entries.end(), too_long.begin(), too_long.end());
  // A stray brace in one value can pair up with one in another.
  check_reading(entries);
  return entries;
}

std::string take_file_type(Metadata& entries, uint64_t bands) {
  const auto is_file_type = [](const auto& entry) { return entry.key == kFileTypeKey; };
  std::string type(kStandardFileType);
  for (const auto& entry : entries) {
    if (!is_file_type(entry)) continue;
    type = bare(entry.value);
    if (names_other_format(type) || type.find_first_of("{\n") != kNowhere) {
      refuse(entry.key,
             format_text("a save writes raw ENVI data, and {} is not that", excerpt(type)));
    }
  }
  // Spectral Python knows a library by this spelling alone.
  if (is_spectral_library(entries, bands)) type = kLibraryFileType;
  std::erase_if(entries, is_file_type);
  return type;
}

}  // namespace

std::string format_header(const ImageDescription& description, const Notes& notes) {
  Metadata entries = writable(description.metadata());
  const Geometry& geometry = description.geometry();
  put_wavelengths(entries, description.wavelengths(), geometry.bands);
  std::string header =
      "ENVI\n" + format_encoding(geometry, take_file_type(entries, geometry.bands));
  header += format_notes(notes);
  // Before the keys, a comment's brace cannot pair up with a value's. But a line that is too long
  // for GDAL must come after them.
  const std::string comments = format_comments(description.comments());
  if (has_only_short_lines(comments)) {
    header += comments + format_entries(entries);
  } else {
    check_reading(entries, comments);
    header += format_entries(entries) + comments;
  }
  if (header.size() > kMaxHeaderBytes) {
    fail(CUVIS_CUDA_ERROR_LIMIT, "the header would hold {} bytes, and the limit is {}",
         grouped(header.size()), grouped(kMaxHeaderBytes));
  }
  return header;
}

}  // namespace cuvis_cuda::impl::envi
