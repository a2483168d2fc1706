#include "io/save.hpp"

#include <algorithm>

#include "convert/plan.hpp"
#include "image/image.hpp"
#include "memory/transfer/pipeline.hpp"
#include "memory/transfer/transfer.hpp"

namespace cuvis_cuda::impl {

void save_images(const std::string& path, std::vector<KeyedImage> images, StaleCompanions stale,
                 const ProgressCallback& progress) {
  const FileFormat& format = format_of_file(path);
  std::vector<ImageToSave> described;
  for (auto& [key, image] : images) {
    if (!format.can_store(description_of(*image).geometry().format)) {
      image = float32_copy_of(*image, CUVIS_CUDA_IPC_BACKEND_AUTO);
    }
    await_default_stream(image->whole());
    described.push_back({key, &description_of(*image)});
  }
  TotalProgress total(images, progress);
  // While the writer waits for another save in the folder, the last progress report is repeated, so
  // that the callback can cancel the wait.
  const auto writer = format.create(path, described, stale, [&] { total.report(); });
  total.report();
  for (size_t index = 0; index < images.size(); ++index) {
    writer->write(index, [&](uint64_t offset, uint64_t size, const ChunkSink& sink) {
      total.track(size, [&](const Progress& report) {
        download_chunks(images[index].image->readable(offset, size), sink, report);
      });
    });
  }
  total.report();
  writer->commit();
}

bool would_replace(const std::string& save_path, const std::string& cube_path) {
  std::vector<FileStatus> files;
  for (const std::string& path : format_of_file(cube_path).open(cube_path)->paths()) {
    if (const auto facts = stat_file(path)) files.push_back(*facts);
  }
  const auto is_among_files = [&](const std::string& replaced) {
    const auto facts = stat_file(replaced);
    return facts &&
           std::ranges::any_of(files, [&](const auto& file) { return file.is_same_file(*facts); });
  };
  return is_among_files(save_path) ||
         std::ranges::any_of(format_of_file(save_path).paths_of_save(save_path), is_among_files);
}

}  // namespace cuvis_cuda::impl
