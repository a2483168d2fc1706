#pragma once

#include <memory>
#include <span>
#include <string>

#include "geometry/description.hpp"
#include "os/growing_file.hpp"

namespace cuvis_cuda::impl::envi {

// An ENVI cube in BIL or BIP that grows by whole lines. The header counts a line only after the
// data file has it, so the cube opens at any moment. The header appears with the first line, since
// ENVI has no cube of 0 lines.
class GrowingScan : Immovable {
 public:
  // Begins the scan STEM.hdr and STEM.raw, or goes on after the first `lines` of an existing one.
  // The description's height is ignored.
  GrowingScan(const std::string& stem, const ImageDescription& description, uint64_t lines);

  // The header of such a scan of one line. Throws if its keys cannot be saved.
  static std::string header_for(const ImageDescription& description);

  uint64_t lines() const { return lines_; }
  // After a failure, lines() counts those that were written whole.
  void append(std::span<const std::byte> lines);
  // Removes an incomplete line, and waits until the scan is on the disk. It must have a line.
  void finish();

 private:
  void count_whole_lines();
  void replace_header(const std::string& count, bool is_durable);

  std::string header_path_;
  std::string before_count_;  // the header up to its line "lines = ..."
  std::string after_count_;
  uint64_t line_bytes_;
  uint64_t lines_;
  std::unique_ptr<GrowingFile> data_;
  std::unique_ptr<GrowingFile> header_;
};

}  // namespace cuvis_cuda::impl::envi
