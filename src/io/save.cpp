#include "io/save.hpp"

#include <algorithm>

#include "convert/plan.hpp"
#include "image/header_keys.hpp"
#include "image/image.hpp"
#include "image/no_data.hpp"
#include "io/slabs.hpp"
#include "memory/transfer/pipeline.hpp"
#include "memory/transfer/transfer.hpp"

namespace cuvis_cuda::impl {
namespace {

void require_supported(const FileFormat::Traits& format, const std::string& path,
                       std::span<const ImageToSave> images, const SaveSettings& settings) {
  if (images.size() > 1 && !format.has_companions) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "{} is {}, which holds one image, and there is also \"{}\"; save each by its key, or all "
         "as ENVI",
         path, format.name, images[1].key);
  }
  if (settings.axes && !format.takes_axes) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "{} is {}, which takes its order from the image's layout; leave out the axes", path,
         format.name);
  }
  if (settings.is_compressed && !format.can_compress) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "{} is {}, and only TIFF is compressed; end the name in .tif",
         path, format.name);
  }
}

}  // namespace

Save::Save(const std::string& path, std::vector<ImageToSave> images, const SaveSettings& settings,
           const WhileWaiting& while_waiting)
    : images_(std::move(images)), lines_done_(images_.size()) {
  const FileFormat& format = format_for_name(path);
  require_supported(format.traits(), path, images_, settings);
  for (auto& [key, description] : images_) {
    const Geometry& given = description->geometry();
    const Geometry stored = format.stored_geometry(given, settings);
    if (stored == given) continue;
    const bool is_widened = stored.format != given.format;
    description = describe_part(*description, Selection(given), stored, true,
                                is_widened ? no_data_key_when_widened(*description) : Metadata{});
  }
  writer_ = format.create(path, images_, settings, while_waiting);
}

void Save::write(size_t image, const Buffer& lines, const Progress& progress) {
  const Geometry& given = description_of(lines).geometry();
  Selection part(given);
  const Geometry& stored = images_[image].description->geometry();
  if (part.geometry_in(stored) == given) {
    write_as_stored(image, lines, progress);
    return;
  }
  const uint64_t line_bytes = given.bytes() / given.height;
  const uint64_t step = lines_in_slab(stored.bytes() / stored.height, lines_per_block());
  for (; part.crop.y < given.height; part.crop.y += step) {
    part.crop.height = std::min(step, given.height - part.crop.y);
    const auto converted = allocate_image(lines.device(), part.geometry_in(stored));
    convert_now(lines, part, *converted);
    write_as_stored(image, *converted, [&](uint64_t done) {
      const uint64_t lines_done = part.crop.y + done / (converted->size() / part.crop.height);
      if (progress) progress(lines_done * line_bytes);
    });
  }
}

void Save::write_as_stored(size_t image, const Buffer& lines, const Progress& progress) {
  const uint64_t height = description_of(lines).geometry().height;
  uint64_t fetched = 0;
  const auto fetch = [&](uint64_t offset, uint64_t size, const ChunkSink& sink) {
    download_chunks(lines.readable(offset, size), sink, [&](uint64_t done) {
      if (progress) progress(fetched + done);
    });
    fetched += size;
  };
  writer_->write(image, {lines_done_[image], height, fetch});
  lines_done_[image] += height;
}

void save_images(const std::string& path, const std::vector<KeyedImage>& images,
                 const SaveSettings& settings, const ProgressCallback& progress) {
  std::vector<ImageToSave> described;
  for (const auto& [key, image] : images) {
    description_of(*image);
    await_default_stream(image->whole());
    described.push_back({key, image->parts().description});
  }
  TotalProgress total(images, progress);
  // While the writer waits for another save in the folder, the last progress report is repeated, so
  // that the callback can cancel the wait.
  Save save(path, std::move(described), settings, [&] { total.report(); });
  total.report();
  for (size_t index = 0; index < images.size(); ++index) {
    const Buffer& image = *images[index].image;
    total.track(image.size(), [&](const Progress& report) { save.write(index, image, report); });
  }
  total.report();
  save.commit();
}

bool would_replace(const std::string& save_path, const CubeReader& cube) {
  std::vector<FileStatus> files;
  for (const std::string& path : cube.paths()) {
    if (const auto facts = stat_file(path)) files.push_back(*facts);
  }
  const auto is_among_files = [&](const std::string& replaced) {
    const auto facts = stat_file(replaced);
    return facts &&
           std::ranges::any_of(files, [&](const auto& file) { return file.is_same_file(*facts); });
  };
  return is_among_files(save_path) ||
         std::ranges::any_of(format_for_name(save_path).paths_of_save(save_path), is_among_files);
}

}  // namespace cuvis_cuda::impl
