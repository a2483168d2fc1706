#include "io/cube_file.hpp"

#include <algorithm>

#include "convert/plan.hpp"
#include "image/header_keys.hpp"
#include "image/image.hpp"
#include "io/slabs.hpp"
#include "memory/transfer/pipeline.hpp"
#include "memory/transfer/transfer.hpp"

namespace cuvis_cuda::impl {
namespace {

bool lies_as_wanted(const EnviCube& cube, const Selection& selection) {
  const Geometry& file = cube.geometry;
  return (file.layout == CUVIS_CUDA_LAYOUT_BIP || file.bands == 1) &&
         selection.has_all_bands_of(file) && (!cube.big_endian || element_size(file.format) == 1);
}

ConversionPlan plan_for(const Slabs& slabs, uint64_t pixels, const Selection& selection,
                        Device& device) {
  const Geometry slab = slabs.geometry_of(pixels);
  Selection in_slab(slab);
  if (!slabs.have_only_selected_bands()) in_slab.bands = selection.bands;
  Geometry by_pixel = in_slab.geometry_in(slab);
  by_pixel.layout = CUVIS_CUDA_LAYOUT_BIP;
  return {device, slab, in_slab, by_pixel, {}};
}

void load_by_slabs(const EnviCube& cube, const Selection& selection, const Buffer& image,
                   const Progress& progress) {
  Device& device = image.device();
  const Slabs slabs(cube, selection);
  const uint64_t most = slabs.pixels_in_one();
  const uint64_t pixel_bytes = image.size() / slabs.total_pixels();
  const uint64_t pixel_bytes_in_slab = slabs.geometry_of(most).bytes() / most;
  const auto scratch =
      allocate_buffer(device, most * pixel_bytes_in_slab, CUVIS_CUDA_IPC_BACKEND_AUTO);
  const ConversionPlan full = plan_for(slabs, most, selection, device);
  const ConversionPlan last =
      plan_for(slabs, (slabs.total_pixels() - 1) % most + 1, selection, device);
  Uploader uploader(device);
  for (uint64_t first = 0; first < slabs.total_pixels(); first += most) {
    const uint64_t pixels = std::min(most, slabs.total_pixels() - first);
    uploader.write(
        scratch->writable(0, pixels * pixel_bytes_in_slab),
        [&](uint64_t at, std::span<std::byte> chunk) { slabs.read(first, pixels, at, chunk); },
        [&](uint64_t done) { progress((first + done / pixel_bytes_in_slab) * pixel_bytes); });
    (pixels == most ? full : last)
        .run(scratch->start(), image.start() + first * pixel_bytes, uploader.stream(),
             cube.big_endian);
  }
  uploader.finish();
}

void load_in_order(const EnviCube& cube, const Selection& selection, const Buffer& image,
                   const Progress& progress) {
  const uint64_t start =
      cube.data_offset + selection.crop.y * (image.size() / selection.crop.height);
  Uploader uploader(image.device());
  uploader.write(
      image.whole(),
      [&](uint64_t at, std::span<std::byte> chunk) { cube.data.read(start + at, chunk); },
      progress);
  uploader.finish();
}

// Reports the progress of several images as that of one job. The total is reported at the end only.
class JobProgress {
 public:
  JobProgress(const std::vector<KeyedImage>& images, const FileProgress& report) : report_(report) {
    for (const KeyedImage& each : images) total_ += each.image->size();
  }

  void report() const { report_(done_, total_); }

  void move(const Buffer& image, const std::function<void(const Progress&)>& work) {
    work([&](uint64_t done) {
      if (done_ + done < total_) report_(done_ + done, total_);
    });
    done_ += image.size();
  }

 private:
  const FileProgress& report_;
  uint64_t done_ = 0;
  uint64_t total_ = 0;
};

// What to load of one file, and the image that it becomes.
struct Part {
  const EnviCube* file;
  Selection selection;
  std::shared_ptr<const ImageDescription> description;
  bool lies_as_in_file;
};

Part part_of_cube(const EnviCube& cube, const std::string& path, const LoadRequest& request) {
  auto description = cube.description;
  const Geometry whole = description->geometry();
  Selection selection = [&] {
    try {
      return Selection(*description, request.lines, request.bands);
    } catch (const Error& error) {
      fail(error.kind(), "{}: {}", path, error.what());
    }
  }();
  if (selection.crop.height != whole.height || !selection.has_all_bands_of(whole)) {
    description = describe_part(*description, selection, selection.geometry_in(whole), true);
  }
  const bool lies_as_in_file = lies_as_wanted(cube, selection);
  return {&cube, std::move(selection), std::move(description), lies_as_in_file};
}

// A companion keeps the layout that it was saved in, unless its bytes must be swapped.
Part whole_companion(const EnviCube& file) {
  const Selection all(file.geometry);
  if (file.big_endian) return {&file, all, file.description, lies_as_wanted(file, all)};
  const ImageDescription& by_pixel = *file.description;
  return {&file, all,
          std::make_shared<const ImageDescription>(file.geometry, by_pixel.wavelengths(),
                                                   by_pixel.metadata(), by_pixel.comments()),
          true};
}

}  // namespace

std::vector<KeyedImage> load_images(const std::string& path, Device& device,
                                    const LoadRequest& request, const FileProgress& progress) {
  const EnviCube cube = open_envi(path);
  std::vector<Part> parts;
  parts.push_back(part_of_cube(cube, path, request));
  const auto companions = request.cube_only ? std::vector<EnviCube>() : open_companions(cube);
  for (const EnviCube& companion : companions) parts.push_back(whole_companion(companion));

  std::vector<KeyedImage> images;
  for (const Part& part : parts) {
    std::string key = images.empty() ? kCubeKey : cube.companion_keys[images.size() - 1];
    images.push_back({std::move(key), allocate_image(device, request.backend, part.description)});
  }
  JobProgress job(images, progress);
  job.report();
  for (size_t index = 0; index < parts.size(); ++index) {
    const Part& part = parts[index];
    const Buffer& image = *images[index].image;
    job.move(image, [&](const Progress& report) {
      (part.lies_as_in_file ? load_in_order : load_by_slabs)(*part.file, part.selection, image,
                                                             report);
    });
    part.file->require_unchanged();
  }
  job.report();
  return images;
}

void save_images(const std::string& path, std::vector<KeyedImage> images, StaleCompanions stale,
                 const FileProgress& progress) {
  std::vector<EnviImage> described;
  for (auto& [key, image] : images) {
    if (description_of(*image).geometry().format == CUVIS_CUDA_FORMAT_FLOAT16) {
      image = float32_copy_of(*image, CUVIS_CUDA_IPC_BACKEND_AUTO);
    }
    await_default_stream(image->whole());
    described.push_back({key, &description_of(*image)});
  }
  JobProgress job(images, progress);
  const auto write_data = [&](std::span<const EnviDataWriter> writers) {
    job.report();
    for (size_t index = 0; index < images.size(); ++index) {
      const Buffer& image = *images[index].image;
      job.move(image,
               [&](const Progress& report) { drain(image.whole(), writers[index], report); });
    }
    job.report();
  };
  // Repeating the last report lets the caller cancel a wait for another save.
  save_envi(path, described, stale, write_data, [&] { job.report(); });
}

}  // namespace cuvis_cuda::impl
