#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "convert/plan.hpp"
#include "cuda/stream.hpp"
#include "recording/recorder/scan_files.hpp"

namespace cuvis_cuda::impl {

// Takes one publisher's lines from their slots to a scan. Short lines are gathered into batches, so
// that each write is large. On a GPU, the next line is downloaded while the last batch is written.
class ScanWriter : Immovable {
 public:
  // Hears of the lines that have become part of the scan with this header.
  using Listener = std::function<void(const std::string& header, std::span<const Stamp> lines)>;

  // `line` is one of the publisher's lines.
  ScanWriter(RecordingFolder& folder, const std::string& channel, const Buffer& line,
             Listener listener);
  ~ScanWriter();

  bool is_full() const { return files_->room() == filling_.stamps.size(); }
  bool has_unwritten_lines() const { return !filling_.stamps.empty(); }
  // It may keep the line until the next call.
  void add(std::shared_ptr<Buffer> line, Stamp stamp);
  void write_all();
  // Drops the unwritten lines, and waits until the others are on the disk.
  void finish() { files_->finish(); }

 private:
  // Lines in host memory that are still to be written.
  struct Batch {
    std::shared_ptr<Buffer> memory;
    std::vector<Stamp> stamps;
  };

  void await_download();
  void write(Address lines, std::vector<Stamp>& stamps);

  Listener listener_;
  Gpu* gpu_;
  uint64_t line_bytes_;
  uint64_t batch_lines_;
  Batch filling_;
  Batch full_;
  std::optional<Stream> stream_;
  std::shared_ptr<Buffer> downloading_;
  // ENVI has no float16, so such lines are converted to float32, into `widened_`.
  std::optional<ConversionPlan> widening_;
  std::shared_ptr<Buffer> widened_;
  std::unique_ptr<ScanFiles> files_;
};

}  // namespace cuvis_cuda::impl
