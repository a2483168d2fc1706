#include "recording/recorder/scan_files.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/scope_exit.hpp"
#include "io/format.hpp"
#include "recording/line_table.hpp"

namespace cuvis_cuda::impl {

ScanFiles::ScanFiles(RecordingFolder& folder, const ImageDescription& line)
    : max_lines_(std::min(kMaxImageSide, kMaxImageBytes / line.geometry().bytes())),
      stem_(folder.last_scan()) {
  if (!stem_.empty() && try_to_continue(line)) return;
  stem_ = folder.new_scan();
  scan_ = std::make_unique<envi::GrowingScan>(stem_, line, 0);
  table_ = std::make_unique<GrowingFile>(line_table_path(header_path()));
}

bool ScanFiles::try_to_continue(const ImageDescription& line) {
  const std::string table_path = line_table_path(header_path());
  if (!stat_file(header_path()) || !is_line_table(table_path)) return false;
  const StoredCube cube = open_cube(header_path())->cube();
  const uint64_t lines = cube.geometry().height;
  const ImageDescription existing(cube.geometry(), cube.description->wavelengths(),
                                  cube.description->metadata(), cube.description->comments());
  if (lines >= max_lines_ || cube.big_endian || cube.data_path != stem_ + ".raw" ||
      envi::GrowingScan::header_for(existing) != envi::GrowingScan::header_for(line)) {
    return false;
  }
  LineTableReader table(table_path);
  for (uint64_t row = 0; row < lines; ++row) restarts_ = table.next().restarts + 1;
  table_size_ = table.offset();
  scan_ = std::make_unique<envi::GrowingScan>(stem_, line, lines);
  table_ = std::make_unique<GrowingFile>(table_path, table_size_);
  return true;
}

void ScanFiles::append(std::span<const std::byte> lines, std::span<const Stamp> stamps) {
  const uint64_t first = this->lines();
  std::string rows = first == 0 ? line_table_heading() : "";
  std::vector<size_t> row_ends{0};
  for (Stamp stamp : stamps) {
    stamp.restarts = restarts_;
    rows += format_line_row(first + row_ends.size() - 1, stamp);
    row_ends.push_back(rows.size());
  }
  const ScopeExit count_rows([&] { table_size_ += row_ends[this->lines() - first]; });
  table_->append(std::as_bytes(std::span(rows)));
  scan_->append(lines);
}

void ScanFiles::finish() {
  if (lines() == 0) {
    unlink((stem_ + ".raw").c_str());
    unlink(line_table_path(header_path()).c_str());
    return;
  }
  table_->truncate(table_size_);
  table_->flush();
  scan_->finish();
}

}  // namespace cuvis_cuda::impl
