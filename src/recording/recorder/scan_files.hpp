#pragma once

#include <memory>
#include <span>
#include <string>

#include "io/envi/growing_scan.hpp"
#include "recording/recorder/recording_folder.hpp"
#include "recording/stamp.hpp"

namespace cuvis_cuda::impl {

// A recorded scan and its line table, which grow together. A line's row is written before the line,
// so the table covers all lines that the header counts.
class ScanFiles : Immovable {
 public:
  // Goes on with the folder's last scan if its header would be the same, and else begins another.
  // `line` describes one line as it is stored.
  ScanFiles(RecordingFolder& folder, const ImageDescription& line);

  std::string header_path() const { return stem_ + ".hdr"; }
  uint64_t lines() const { return scan_->lines(); }
  // Lines that the scan can still take, within the limits of an image.
  uint64_t room() const { return max_lines_ - lines(); }

  // Appends a line for each stamp. After a failure, lines() counts those that were written whole.
  void append(std::span<const std::byte> lines, std::span<const Stamp> stamps);
  // Removes what is incomplete, and waits until the rest is on the disk.
  void finish();

 private:
  bool try_to_continue(const ImageDescription& line);

  uint64_t max_lines_;
  std::string stem_;
  uint64_t restarts_ = 0;  // of the lines that this object appends
  std::unique_ptr<envi::GrowingScan> scan_;
  std::unique_ptr<GrowingFile> table_;
  uint64_t table_size_ = 0;  // up to the row of the scan's last line
};

}  // namespace cuvis_cuda::impl
