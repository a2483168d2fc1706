#include "io/envi/comments.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "geometry/keys/values.hpp"
#include "io/envi/companions.hpp"

namespace cuvis_cuda::impl::envi {
namespace {

constexpr std::string_view kDataExtension = " data file extension:";
constexpr std::string_view kCompanion = " cuvis_cuda companion image:";
constexpr std::string_view kIsCompanion = " cuvis_cuda: this image is the companion of a cube";
constexpr std::string_view kIsGrowing = " cuvis_cuda: a recorder appends lines to this scan";
constexpr std::string_view kClosingBrace = " cuvis_cuda: for GDAL, the brace above ends here }";

bool is_plain_word(std::string_view word) {
  return !word.empty() && ascii_lowercase(word).find_first_not_of(
                              ".abcdefghijklmnopqrstuvwxyz0123456789_-") == kNotFound;
}

}  // namespace

bool read_note(std::string_view comment, Notes& notes) {
  if (comment.starts_with(kDataExtension)) {
    notes.data_extension = trimmed(comment.substr(kDataExtension.size()));
  } else if (comment.starts_with(kCompanion)) {
    if (notes.companions.size() <= kMaxCompanions) {
      notes.companions.push_back(unescaped_key(trimmed(comment.substr(kCompanion.size()))));
    }
  } else if (comment.starts_with(kIsCompanion)) {
    notes.is_companion = true;
  } else if (comment.starts_with(kIsGrowing)) {
    notes.is_growing = true;
  } else {
    return comment.starts_with(kClosingBrace);
  }
  return true;
}

std::string format_notes(const Notes& notes) {
  std::string lines;
  if (is_plain_word(notes.data_extension)) {
    lines += format_text(";{} {}\n", kDataExtension, notes.data_extension);
  }
  for (const auto& key : notes.companions)
    lines += format_text(";{} {}\n", kCompanion, escaped_key(key));
  if (notes.is_companion) lines += format_text(";{}\n", kIsCompanion);
  if (notes.is_growing) lines += format_text(";{}\n", kIsGrowing);
  return lines;
}

std::string format_comments(std::string_view comments) {
  std::string lines;
  bool is_list_open = false;
  while (!comments.empty()) {
    const std::string_view comment = comments.substr(0, comments.find('\n'));
    comments.remove_prefix(std::min(comment.size() + 1, comments.size()));
    if (Notes ignored; read_note(comment, ignored)) continue;
    lines.append(";").append(comment) += '\n';
    is_list_open = is_list_open ? comment.find('}') == kNotFound : opens_list_for_gdal(comment);
  }
  if (is_list_open) lines += format_text(";{}\n", kClosingBrace);
  return lines;
}

bool opens_list_for_gdal(std::string_view line) {
  return line.find('=') != kNotFound && line.find('{') != kNotFound && line.find('}') == kNotFound;
}

}  // namespace cuvis_cuda::impl::envi
