#include "io/envi/header.hpp"

#include <algorithm>
#include <optional>

#include "base/error.hpp"
#include "geometry/description.hpp"
#include "geometry/keys/names.hpp"
#include "geometry/keys/values.hpp"
#include "os/input_file.hpp"

namespace cuvis_cuda::impl::envi {
namespace {

constexpr size_t kMaxStrays = 64;
// Leaves room for the keys that do not count as metadata, such as `samples`.
constexpr size_t kMaxEntries = kMaxMetadataEntries + 64;

[[noreturn]] void refuse_other_format(std::string_view contents, const std::string& path) {
  if (trimmed(contents).empty()) fail(CUVIS_CUDA_ERROR_DAMAGED, "the header {} is empty", path);
  const std::string start = ascii_lowercase(contents.substr(0, 4 * kKiB));
  if (start.find("nrows") != kNotFound && start.find("ncols") != kNotFound) {
    fail(CUVIS_CUDA_ERROR_UNSUPPORTED,
         "{} is an ESRI header, not an ENVI header; convert the cube with gdal_translate -of ENVI",
         path);
  }
  fail(CUVIS_CUDA_ERROR_UNSUPPORTED, "{} is not an ENVI header, whose first line is \"ENVI\"",
       path);
}

// Splits a header's text into entries, comments and stray lines, in one pass.
class Parser {
 public:
  Parser(std::string_view contents, const std::string& path) : text_(contents) {
    header_.path = path;
  }

  Header parse() && {
    skip_signature();
    while (position_ < text_.size()) parse_line();
    return std::move(header_);
  }

 private:
  size_t end_of_line(size_t from) const { return std::min(text_.find('\n', from), text_.size()); }
  std::string_view between(size_t from, size_t to) const { return text_.substr(from, to - from); }
  size_t skip_space(size_t from) const {
    return text_.size() - without_leading_space(text_.substr(from)).size();
  }

  void move_to(size_t target) {
    const std::string_view passed = between(position_, target);
    for (size_t at = passed.find('\n'); at != kNotFound; at = passed.find('\n', at + 1)) ++line_;
    position_ = target;
  }

  void skip_signature() {
    size_t start = skip_space(text_.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    while (text_.substr(start).starts_with(';')) {
      parse_comment(between(start, end_of_line(start)));
      start = skip_space(end_of_line(start));
    }
    if (ascii_lowercase(text_.substr(start, 4)) != "envi") refuse_other_format(text_, header_.path);
    move_to(start + 4);
  }

  void parse_line() {
    move_to(skip_space(position_));
    const std::string_view line = between(position_, end_of_line(position_));
    const size_t equals = line.find('=');
    if (line.empty()) return;
    if (line.starts_with(';') || line.starts_with('#')) {
      parse_comment(line);
    } else if (equals != kNotFound && equals > 0 && !line.starts_with('{')) {
      parse_entry(position_ + equals);
      return;
    } else if (header_.stray_lines.size() < kMaxStrays) {
      header_.stray_lines.push_back({normal_key(line), std::string(trimmed(line)), line_});
    }
    position_ += line.size();
  }

  void parse_comment(std::string_view line) {
    if (read_note(line.substr(1), header_.notes) || closes_last_entry_for_gdal(line)) return;
    header_.comments.append(line.substr(1)) += '\n';
  }

  // Whether the line is the ";}" that format_header() puts after an entry with an unpaired brace,
  // to end the list that GDAL sees there. It is not one of the user's comments.
  bool closes_last_entry_for_gdal(std::string_view line) const {
    if (line != ";}" || header_.entries.empty()) return false;
    const Entry& last = header_.entries.back();
    return last.line + 1 == line_ && opens_list_for_gdal(last.key + '=' + last.value);
  }

  void parse_entry(size_t equals) {
    if (header_.entries.size() == kMaxEntries) {
      fail(CUVIS_CUDA_ERROR_LIMIT, "{} is past the limit of {} keys", header_.path,
           grouped(kMaxMetadataEntries));
    }
    Entry entry{canonical_key(normal_key(between(position_, equals))), "", line_};
    // The opening brace may stand on the next line.
    const size_t start = skip_space(equals + 1);
    const bool braced = text_.substr(start).starts_with('{');
    const size_t last = braced ? closing_brace(start) : equals;
    const size_t end = end_of_line(last);
    entry.value = trimmed(between(equals + 1, end));
    if (last == kNotFound) close_last_value(entry);
    header_.entries.push_back(std::move(entry));
    move_to(end);
  }

  // Returns the position of the brace that ends the value, or kNotFound if there is none.
  size_t closing_brace(size_t opening) {
    const size_t first = text_.find('}', opening);
    if (first == kNotFound) return kNotFound;
    const std::string_view inside = between(opening + 1, first);
    if (inside.find('{') == kNotFound) return first;
    if (is_never_closed(opening)) {
      // The braces do not pair up. The inner "{" is taken as plain text, unless a later line has an
      // "=", in which case it may open the value of another key.
      return inside.find('=', inside.find('\n')) == kNotFound ? first : kNotFound;
    }
    size_t at = opening;
    for (size_t depth = 1; depth > 0;) {
      ++at;
      if (text_[at] == '{') ++depth;
      if (text_[at] == '}') --depth;
    }
    return at;
  }

  // Whether no "}" pairs with the "{" at `opening`. The answers for all braces are computed in one
  // pass, since a search from each brace would take quadratic time.
  bool is_never_closed(size_t opening) {
    if (!never_closed_) {
      never_closed_.emplace(text_.size(), false);
      size_t closings = 0;
      for (size_t at = text_.size(); at-- > 0;) {
        if (text_[at] == '}') ++closings;
        if (text_[at] != '{') continue;
        (*never_closed_)[at] = closings == 0;
        if (closings > 0) --closings;
      }
    }
    return (*never_closed_)[opening];
  }

  // Closes a value whose brace is open to the end of the file, with a warning. Throws if the value
  // may have swallowed another key, or if the file is cut off in mid-line, perhaps inside a number.
  void close_last_value(Entry& entry) {
    const std::string fault = format_text("{}: the brace of {} is never closed",
                                          header_.place(entry), excerpt(entry.key));
    if (entry.value.find('=') != kNotFound || !text_.ends_with('\n')) {
      fail(CUVIS_CUDA_ERROR_DAMAGED, "{}; add \"}}\" where the value {} ends", fault,
           excerpt(entry.value));
    }
    header_.warnings.push_back(fault + ", so its value runs to the end of the header");
    entry.value += '}';
  }

  std::string_view text_;
  size_t position_ = 0;
  uint64_t line_ = 1;
  std::optional<std::vector<bool>> never_closed_;
  Header header_;
};

}  // namespace

std::string Header::place(const Entry& entry) const {
  return format_text("{}, line {}", path, entry.line);
}

Header parse_header(std::string contents, const std::string& path) {
  refuse_utf16(contents, path);
  return Parser(normal_text(std::move(contents)), path).parse();
}

Header read_header(const std::string& path) {
  return parse_header(InputFile(path).read_all(kMaxHeaderBytes), path);
}

}  // namespace cuvis_cuda::impl::envi
