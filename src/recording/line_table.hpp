#pragma once

#include <string>
#include <string_view>

#include "os/input_file.hpp"
#include "recording/stamp.hpp"

// The CSV file beside a recorded scan, with the stamp of each line. docs/formats.md specifies it.
namespace cuvis_cuda::impl {

// The table's path for a scan's header or data file.
std::string line_table_path(std::string_view scan);
// Whether the file exists and starts as a line table of any version does.
bool is_line_table(const std::string& path);

// The two lines before the first row.
std::string line_table_heading();
// `line` counts from 0.
std::string format_line_row(uint64_t line, const Stamp& stamp);

// Reads a line table row by row, so that its memory does not grow with the scan.
class LineTableReader {
 public:
  // Throws unless the file is a line table of a known version.
  explicit LineTableReader(const std::string& path);

  // Throws if the row is damaged or missing.
  Stamp next();
  // Where the row after the last that was read starts in the file.
  uint64_t offset() const { return buffer_end_ - (buffer_.size() - position_); }

 private:
  std::string_view next_text_line();

  InputFile file_;
  std::string buffer_;
  uint64_t buffer_end_ = 0;  // in the file
  size_t position_ = 0;      // in the buffer
  uint64_t text_lines_ = 0;
  uint64_t rows_ = 0;
};

}  // namespace cuvis_cuda::impl
