#include "recording/line_table.hpp"

#include <algorithm>
#include <array>

#include "base/bytes.hpp"
#include "base/digits.hpp"
#include "base/error.hpp"
#include "cuvis_cuda/channel.h"
#include "geometry/keys/values.hpp"
#include "io/envi/file_names.hpp"

namespace cuvis_cuda::impl {
namespace {

constexpr std::string_view kTitle = "# cuvis_cuda line table version ";
constexpr std::string_view kVersion = "1";
constexpr auto kColumns = std::to_array<std::string_view>(
    {"line", "sequence", "missed", "restarts", "timestamp_ns", "published_ns", "user_data"});
// Far longer than any row.
constexpr uint64_t kTableReadBytes = 64 * kKiB;

// An editor may have put a byte order mark before the title, and a spreadsheet quotes around it.
size_t find_title(std::string_view start) {
  return start.substr(0, kTitle.size() + 4).find(kTitle);
}

// Removes a row's first cell, and returns it. Some spreadsheets separate cells with semicolons.
std::string_view take_cell(std::string_view& row) {
  std::string_view cell = row.substr(0, row.find_first_of(",;"));
  row.remove_prefix(std::min(cell.size() + 1, row.size()));
  constexpr std::string_view kPadding = " \t\r\"";
  cell.remove_prefix(std::min(cell.find_first_not_of(kPadding), cell.size()));
  return cell.substr(0, cell.find_last_not_of(kPadding) + 1);
}

std::optional<std::string> parse_user_data_cell(std::string_view cell) {
  if (cell.empty()) return std::string();
  return cell.starts_with("0x") ? from_hex(cell.substr(2)) : std::nullopt;
}

}  // namespace

std::string line_table_path(std::string_view scan) {
  return envi::without_extension(scan) + ".csv";
}

bool is_line_table(const std::string& path) {
  if (!stat_file(path)) return false;
  const InputFile file(path);
  std::string start(std::min<uint64_t>(file.size(), 2 * kTitle.size()), '\0');
  file.read(0, std::as_writable_bytes(std::span(start)));
  return find_title(start) != std::string_view::npos;
}

std::string line_table_heading() {
  std::string heading = format_text("{}{}\n", kTitle, kVersion);
  for (const std::string_view column : kColumns) heading.append(column) += ',';
  heading.back() = '\n';
  return heading;
}

// Without the "0x", a spreadsheet would take user data such as 0012 or 1e10 for a number.
std::string format_line_row(uint64_t line, const Stamp& stamp) {
  return format_text("{},{},{},{},{},{},{}{}\n", line, stamp.sequence, stamp.missed, stamp.restarts,
                     stamp.timestamp_ns.value_or(0), stamp.published_ns.value_or(0),
                     stamp.user_data.empty() ? "" : "0x",
                     to_hex(std::as_bytes(std::span(stamp.user_data))));
}

LineTableReader::LineTableReader(const std::string& path) : file_(path) {
  std::string_view title = next_text_line();
  if (find_title(title) == std::string_view::npos) {
    fail(CUVIS_CUDA_ERROR_DAMAGED, "{} does not start with \"{}{}\", so it is no table of lines",
         path, kTitle, kVersion);
  }
  title.remove_prefix(find_title(title) + kTitle.size());
  if (const std::string_view version = take_cell(title); version != kVersion) {
    fail(CUVIS_CUDA_ERROR_UNSUPPORTED,
         "{} has version {}, and this library reads version {}; use a newer cuvis_cuda", path,
         envi::excerpt(version), kVersion);
  }
  std::string_view names = next_text_line();
  for (const std::string_view column : kColumns) {
    if (take_cell(names) == column) continue;
    fail(CUVIS_CUDA_ERROR_DAMAGED, "{}:2: the column {} is missing or has been moved", path,
         column);
  }
}

// The result is valid until the next call. A last line without its line feed may be incomplete, so
// it does not count.
std::string_view LineTableReader::next_text_line() {
  if (buffer_.find('\n', position_) == std::string::npos) {
    const uint64_t start = offset();
    buffer_.resize(std::min(kTableReadBytes, file_.size() - start));
    file_.read(start, std::as_writable_bytes(std::span(buffer_)));
    buffer_end_ = start + buffer_.size();
    position_ = 0;
  }
  const size_t end = buffer_.find('\n', position_);
  ++text_lines_;
  if (end == std::string::npos && buffer_end_ < file_.size()) {
    fail(CUVIS_CUDA_ERROR_DAMAGED, "{}:{}: the row is too long", file_.name(), text_lines_);
  }
  if (end == std::string::npos) {
    fail(CUVIS_CUDA_ERROR_DAMAGED,
         "{} has whole rows for only {} of its scan's lines; the file is cut short", file_.name(),
         grouped(rows_));
  }
  const size_t start = std::exchange(position_, end + 1);
  return std::string_view(buffer_).substr(start, end - start);
}

Stamp LineTableReader::next() {
  std::string_view row = next_text_line();
  const auto refuse = [&](std::string_view column, std::string_view cell, std::string_view wanted) {
    fail(CUVIS_CUDA_ERROR_DAMAGED, "{}:{}: {} is {}; it must be {}", file_.name(), text_lines_,
         column, envi::excerpt(cell), wanted);
  };
  std::array<uint64_t, kColumns.size() - 1> numbers{};
  for (size_t column = 0; column < numbers.size(); ++column) {
    const std::string_view cell = take_cell(row);
    const auto number = parse_number<uint64_t>(cell);
    if (!number) refuse(kColumns[column], cell, "a whole number, in digits alone");
    if (column == 0 && number != rows_) refuse(kColumns[0], cell, std::to_string(rows_));
    numbers[column] = number.value_or(0);
  }
  const std::string_view cell = take_cell(row);
  const auto user_data = parse_user_data_cell(cell);
  if (!user_data || user_data->size() > CUVIS_CUDA_FRAME_MAX_USER_DATA) {
    refuse(kColumns.back(), cell,
           format_text("empty, or 0x and up to {} bytes in hexadecimal",
                       static_cast<int>(CUVIS_CUDA_FRAME_MAX_USER_DATA)));
  }
  ++rows_;
  const auto [line, sequence, missed, restarts, timestamp_ns, published_ns] = numbers;
  return {sequence, missed, restarts, timestamp_ns, published_ns, user_data.value_or("")};
}

}  // namespace cuvis_cuda::impl
