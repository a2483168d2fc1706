#pragma once

#include <string>
#include <string_view>
#include <vector>

// A header's comment lines are of two kinds. The user's are kept as text. The library's own notes
// speak of the files around one header, so each save writes them anew. They are comments and not
// keys because other programs copy keys into new headers, where the notes would be false.
namespace cuvis_cuda::impl::envi {

constexpr size_t kMaxCompanions = 255;

struct Notes {
  // Tells the data file from others of the same name: ".raw", or "none". Empty if unknown.
  std::string data_extension;
  // The keys of the images that were saved beside this cube. Reading stops one past the limit.
  std::vector<std::string> companions;
  // Whether this image was saved as another cube's companion.
  bool is_companion = false;
};

// Whether the comment, given without its sign, is one of the library's own.
bool read_note(std::string_view comment, Notes& notes);
std::string format_notes(const Notes& notes);

// The lines of a user's comments, less any that would read back as a note.
std::string format_comments(std::string_view comments);

// GDAL takes such a line to start a list, and swallows the lines up to the next closing brace.
bool opens_list_for_gdal(std::string_view line);

}  // namespace cuvis_cuda::impl::envi
