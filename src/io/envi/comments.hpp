#pragma once

#include <string>
#include <string_view>
#include <vector>

// A header has two kinds of comment lines. The user's comments are kept as text. The library's own
// comments, called notes, refer to the files next to that header, so each save writes them anew.
// Notes are not keys because other programs copy keys into new headers, where they would be false.
namespace cuvis_cuda::impl::envi {

constexpr size_t kMaxCompanions = 255;

// The contents of a header's notes.
struct Notes {
  // The data file's extension (".raw", or "none"), which tells it from other files with the same
  // stem. Empty if unknown.
  std::string data_extension;
  // The keys of the images that were saved beside this cube. At most kMaxCompanions + 1 are read,
  // which is enough to report that the limit is passed.
  std::vector<std::string> companions;
  // Whether this image was saved as another cube's companion.
  bool is_companion = false;
  // Whether a recorder may be appending lines, and counting them in the header.
  bool is_growing = false;
};

// If the comment, given without its ";", is a note, stores it in `notes` and returns true.
bool read_note(std::string_view comment, Notes& notes);
std::string format_notes(const Notes& notes);

// Formats the user's comments as header lines, and drops any that would be read back as a note.
std::string format_comments(std::string_view comments);

// Whether the line has "=" and "{" but no "}". GDAL takes such a line, even a comment, as the start
// of a list, and swallows the lines up to the next closing brace.
bool opens_list_for_gdal(std::string_view line);

}  // namespace cuvis_cuda::impl::envi
