#pragma once

#include "io/format.hpp"
#include "io/progress.hpp"

namespace cuvis_cuda::impl {

// A save in any format, which takes its images in blocks of lines. The first image is the cube, and
// the others are its companions. The folder stays as it was until commit().
class Save : Immovable {
 public:
  Save(const std::string& path, std::vector<ImageToSave> images, const SaveSettings& settings,
       const WhileWaiting& while_waiting);

  // Every block but an image's last must have a multiple of this many lines.
  uint64_t lines_per_block() const { return writer_->lines_per_block(); }
  // Writes an image's next lines, on which no GPU work may be pending. The progress counts their
  // bytes.
  void write(size_t image, const Buffer& lines, const Progress& progress);
  void commit() { writer_->commit(); }

 private:
  void write_as_stored(size_t image, const Buffer& lines, const Progress& progress);

  std::vector<ImageToSave> images_;  // as they are stored
  std::vector<uint64_t> lines_done_;
  std::unique_ptr<CubeWriter> writer_;
};

// Saves whole images. If that fails or is cancelled, the folder stays as it was.
void save_images(const std::string& path, const std::vector<KeyedImage>& images,
                 const SaveSettings& settings, const ProgressCallback& progress);

// Whether a save to `save_path` would replace or remove a file of the cube. Files
// are compared by inode, so links count.
bool would_replace(const std::string& save_path, const CubeReader& cube);

}  // namespace cuvis_cuda::impl
