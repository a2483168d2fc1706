#include <algorithm>

#include "image/band_match.hpp"
#include "image/header_keys.hpp"
#include "image/image.hpp"
#include "recording/line_table.hpp"
#include "recording/player/feed.hpp"

namespace cuvis_cuda::impl {
namespace {

// Lines are read in blocks of this size, which takes less time than a fast camera needs for a few.
constexpr uint64_t kLineBlockBytes = kMiB;

// Plays the files line by line. It holds one block of lines on the host, however long they are.
class LineFeed : public Feed {
 public:
  LineFeed(Playlist playlist, Device& device, const PlayerRequest& request)
      : playlist_(std::move(playlist)),
        device_(device),
        options_(request.publisher),
        conversion_(request.conversion),
        first_line_(request.options.first_line) {
    for (size_t file = 0; file < playlist_.paths.size(); ++file) {
      check_file(file, request.options.lines, request.progress);
    }
    const uint64_t line_bytes = line_->geometry().bytes();
    block_ = allocate_buffer(device_at(CUVIS_CUDA_DEVICE_HOST),
                             std::max<uint64_t>(kLineBlockBytes / line_bytes, 1) * line_bytes,
                             CUVIS_CUDA_IPC_BACKEND_AUTO);
  }

  uint64_t length() const override { return length_; }

  std::unique_ptr<Publisher> open_channel(const std::string& name) const override {
    return std::make_unique<Publisher>(name, device_, FrameFormat::of_lines(line_), options_,
                                       conversion_);
  }

  Stamp prepare(uint64_t index, const Progress& progress) override {
    const bool starts_file = index == 0 || ++line_in_file_ == ends_[file_];
    if (starts_file) begin_file(index == 0 ? 0 : file_ + 1);
    if (line_in_file_ >= block_end_) read_block(progress);
    if (!table_) return {};
    Stamp stamp = table_->next();
    const uint64_t restarts_before = std::exchange(restarts_, stamp.restarts);
    const bool is_restart = starts_file ? index != 0 : stamp.restarts != restarts_before;
    stamp.restarts = is_restart ? 1 : 0;
    // Only a gap keeps a window from joining the lines of two publishers.
    stamp.missed = std::max(stamp.missed, stamp.restarts);
    return stamp;
  }

  void publish(const Publisher& publisher, const Publisher::Options& options,
               Deadline deadline) const override {
    const uint64_t size = line_->geometry().bytes();
    const Address line = block_->start() + (line_in_file_ - block_start_) * size;
    publisher.publish_from(pointer_to(line), size, deadline, options);
  }

 private:
  // Describes one of the file's lines as it is published, and checks it against the first file's.
  SharedDescription describe(size_t index, const StoredCube& file) const {
    Geometry line = playlist_.source_geometry(file);
    line.height = 1;
    if (!conversion_) line.format = recorded_format(*file.description);
    if (line_) line.layout = line_->geometry().layout;
    SharedDescription described = without_frame_keys(*file.description, line);
    if (!playlist_.is_scan[index]) {
      // A cube's georeferencing would be wrong for every window but the first.
      Metadata keys = described->metadata();
      std::erase_if(keys, [](const auto& entry) { return is_georeferencing_key(entry.key); });
      described = std::make_shared<ImageDescription>(line, described->wavelengths(),
                                                     std::move(keys), described->comments());
    }
    if (!line_) return described;
    matching(playlist_.paths.front(), playlist_.paths[index], [&] {
      require_same_geometry(line, line_->geometry());
      require_same_wavelengths({"the file", described->wavelengths()},
                               {"the channel", line_->wavelengths()});
      require_same_meaning(*described, *line_);
    });
    return described;
  }

  void check_file(size_t index, uint64_t lines, const ProgressCallback& progress) {
    const std::string& path = playlist_.paths[index];
    const auto report = [&] {
      if (progress) progress(index, playlist_.paths.size());
    };
    report();
    const auto reader = open_cube(path);
    const SharedDescription described = describe(index, reader->cube());
    line_ = line_ ? shared_with(line_, *described) : described;

    const uint64_t height = reader->cube().geometry().height;
    if (first_line_ >= height || lines > height - first_line_) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT, "{} has only {} lines, which is fewer than were asked for",
           path, grouped(height));
    }
    ends_.push_back(lines == 0 ? height : first_line_ + lines);
    length_ += ends_.back() - first_line_;
    if (!playlist_.is_scan[index]) return;
    LineTableReader table(line_table_path(path));
    for (uint64_t row = 0; row < ends_.back(); ++row) {
      if (row % 4096 == 0) report();
      table.next();
    }
  }

  // The file is checked again, since it may have been replaced.
  void begin_file(size_t index) {
    const std::string& path = playlist_.paths[index];
    reader_ = open_cube_quietly(path);
    describe(index, reader_->cube());
    if (reader_->cube().geometry().height < ends_[index]) fail_as_changed(path);
    table_.reset();
    if (playlist_.is_scan[index]) {
      table_.emplace(line_table_path(path));
      for (uint64_t row = 0; row < first_line_; ++row) table_->next();
    }
    file_ = index;
    line_in_file_ = block_end_ = first_line_;
  }

  void read_block(const Progress& progress) {
    Geometry lines = line_->geometry();
    lines.height = std::min(block_->size() / lines.bytes(), ends_[file_] - line_in_file_);
    const auto target =
        make_image(block_->slice(0, lines.bytes())->parts(), with_height(line_, lines.height));
    read_into(*reader_, line_in_file_, *target, progress);
    block_start_ = line_in_file_;
    block_end_ = block_start_ + lines.height;
  }

  const Playlist playlist_;
  Device& device_;
  const cuvis_cuda_publisher_options_t options_;
  const std::shared_ptr<const Conversion> conversion_;
  const uint64_t first_line_;
  SharedDescription line_;      // with the keys that all files share
  std::vector<uint64_t> ends_;  // for each file, the line after the last that is played
  uint64_t length_ = 0;

  // The file and the line that are ready to be published.
  size_t file_ = 0;
  uint64_t line_in_file_ = 0;
  std::shared_ptr<const CubeReader> reader_;
  std::optional<LineTableReader> table_;
  uint64_t restarts_ = 0;
  // The file's lines from `block_start_` up to `block_end_`.
  std::shared_ptr<Buffer> block_;
  uint64_t block_start_ = 0;
  uint64_t block_end_ = 0;
};

}  // namespace

std::unique_ptr<Feed> make_line_feed(Playlist playlist, Device& device,
                                     const PlayerRequest& request) {
  return std::make_unique<LineFeed>(std::move(playlist), device, request);
}

}  // namespace cuvis_cuda::impl
