#include "image/cube_file.hpp"

#include <algorithm>

#include "image/convert/header_keys.hpp"
#include "image/convert/pass.hpp"
#include "image/image.hpp"
#include "image/slabs.hpp"
#include "memory/pipeline.hpp"
#include "memory/transfer.hpp"

namespace cuvis_cuda::impl {
namespace {

bool lies_as_wanted(const EnviCube& cube, const Selection& selection) {
  const Geometry& file = cube.geometry;
  return (file.layout == CUVIS_CUDA_LAYOUT_BIP || file.channels == 1) &&
         selection.has_all_bands_of(file) && (!cube.big_endian || element_size(file.format) == 1);
}

Pass pass_for(const Slabs& slabs, uint64_t pixels, const Selection& selection, Device& device) {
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
  const Pass full = pass_for(slabs, most, selection, device);
  const Pass last = pass_for(slabs, (slabs.total_pixels() - 1) % most + 1, selection, device);
  Feed feed(device);
  for (uint64_t first = 0; first < slabs.total_pixels(); first += most) {
    const uint64_t pixels = std::min(most, slabs.total_pixels() - first);
    feed.write(
        scratch->writable(0, pixels * pixel_bytes_in_slab),
        [&](uint64_t at, std::span<std::byte> chunk) { slabs.read(first, pixels, at, chunk); },
        [&](uint64_t done) { progress((first + done / pixel_bytes_in_slab) * pixel_bytes); });
    (pixels == most ? full : last)
        .run(scratch->start(), image.start() + first * pixel_bytes, feed.stream(), cube.big_endian);
  }
  feed.finish();
}

void load_in_order(const EnviCube& cube, const Selection& selection, const Buffer& image,
                   const Progress& progress) {
  const uint64_t start =
      cube.data_offset + selection.crop.y * (image.size() / selection.crop.height);
  Feed feed(image.device());
  feed.write(
      image.whole(),
      [&](uint64_t at, std::span<std::byte> chunk) { cube.data.read(start + at, chunk); },
      progress);
  feed.finish();
}

// The total is reported once, when all has been done.
void with_progress(uint64_t total, const FileProgress& progress,
                   const std::function<void(const Progress&)>& work) {
  progress(0, total);
  work([&](uint64_t done) {
    if (done < total) progress(done, total);
  });
  progress(total, total);
}

}  // namespace

std::shared_ptr<Buffer> load_cube(const std::string& path, Device& device, int backend,
                                  const Crop& lines, const cuvis_cuda_bands_t& bands,
                                  const FileProgress& progress) {
  EnviCube cube = open_envi(path);
  Geometry by_pixel = cube.geometry;
  by_pixel.layout = CUVIS_CUDA_LAYOUT_BIP;
  auto description = std::make_shared<const ImageDescription>(by_pixel, std::move(cube.wavelengths),
                                                              std::move(cube.metadata));
  const Selection selection = [&] {
    try {
      return Selection(*description, lines, bands);
    } catch (const Error& error) {
      fail(error.kind(), "{}: {}", path, error.what());
    }
  }();
  if (selection.crop.height != by_pixel.height || !selection.has_all_bands_of(by_pixel)) {
    description = describe_part(*description, selection, selection.geometry_in(by_pixel), true);
  }
  auto image = allocate_image(device, backend, std::move(description));
  with_progress(image->size(), progress, [&](const Progress& report) {
    (lies_as_wanted(cube, selection) ? load_in_order : load_by_slabs)(cube, selection, *image,
                                                                      report);
  });
  return image;
}

void save_cube(const std::string& path, const Buffer& given, const FileProgress& progress) {
  const bool is_half = description_of(given).geometry().format == CUVIS_CUDA_FORMAT_FLOAT16;
  const auto widened = is_half ? float32_copy_of(given, CUVIS_CUDA_IPC_BACKEND_AUTO) : nullptr;
  const Buffer& image = is_half ? *widened : given;
  await_default_stream(image.whole());
  save_envi(path, description_of(image), [&](const EnviDataWriter& write) {
    with_progress(image.size(), progress,
                  [&](const Progress& report) { drain(image.whole(), write, report); });
  });
}

}  // namespace cuvis_cuda::impl
