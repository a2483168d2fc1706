#include "image/cube_file.hpp"

#include <algorithm>

#include "image/envi/envi.hpp"
#include "image/image.hpp"
#include "image/rearrange.hpp"
#include "memory/pipeline.hpp"
#include "memory/transfer.hpp"

namespace cuvis_cuda::impl {
namespace {

// A cube is reordered one slab at a time, so that it needs this much scratch memory, not its size.
constexpr uint64_t kSlabBytes = 64 * kMiB;

// The pieces of a file that make up one stretch of the cube: equal runs, `stride` apart.
struct Slab {
  uint64_t file_offset;
  uint64_t run_bytes;
  uint64_t stride;
  Transposition shape;
};

bool needs_reordering(const Geometry& file) {
  const uint64_t columns =
      file.layout == CUVIS_CUDA_LAYOUT_BSQ ? file.width * file.height : file.width;
  return file.layout != CUVIS_CUDA_LAYOUT_BIP && file.channels > 1 && columns > 1;
}

// A slab is whole pixels of a BSQ file, and whole lines of a BIL file.
uint64_t slab_size(const Geometry& file) {
  const uint64_t pixel = file.channels * element_size(file.format);
  const uint64_t unit = file.layout == CUVIS_CUDA_LAYOUT_BSQ ? pixel : pixel * file.width;
  return std::min(file.bytes(), std::max(unit, kSlabBytes / unit * unit));
}

Slab slab_at(const EnviCube& cube, uint64_t offset, uint64_t size) {
  const Geometry& file = cube.geometry;
  const uint64_t pixels = size / (file.channels * element_size(file.format));
  if (file.layout == CUVIS_CUDA_LAYOUT_BIL) {
    return {cube.data_offset + offset,
            size,
            0,
            {pixels / file.width, file.channels, file.width, cube.big_endian}};
  }
  return {cube.data_offset + offset / file.channels,
          size / file.channels,
          file.bytes() / file.channels,
          {1, file.channels, pixels, cube.big_endian}};
}

void read_slab(const InputFile& file, const Slab& slab, uint64_t offset,
               std::span<std::byte> chunk) {
  while (!chunk.empty()) {
    const uint64_t within = offset % slab.run_bytes;
    const uint64_t length = std::min(chunk.size(), slab.run_bytes - within);
    file.read(slab.file_offset + offset / slab.run_bytes * slab.stride + within,
              chunk.first(length));
    offset += length;
    chunk = chunk.subspan(length);
  }
}

void load_reordering(const EnviCube& cube, const Buffer& image, const Progress& progress) {
  const auto scratch =
      allocate_buffer(image.device(), slab_size(cube.geometry), CUVIS_CUDA_IPC_BACKEND_AUTO);
  Feed feed(image.device());
  for (uint64_t offset = 0; offset < image.size(); offset += scratch->size()) {
    const uint64_t size = std::min(scratch->size(), image.size() - offset);
    const Slab slab = slab_at(cube, offset, size);
    feed.write(
        scratch->writable(0, size),
        [&](uint64_t at, std::span<std::byte> chunk) { read_slab(cube.data, slab, at, chunk); },
        [&](uint64_t done) { progress(offset + done); });
    transpose(image.writable(offset, size), scratch->start(), slab.shape, feed.stream());
  }
  feed.finish();
}

void load_in_order(const EnviCube& cube, const Buffer& image, const Progress& progress) {
  Feed feed(image.device());
  feed.write(
      image.whole(),
      [&](uint64_t at, std::span<std::byte> chunk) {
        cube.data.read(cube.data_offset + at, chunk);
      },
      progress);
  if (const uint64_t element = element_size(cube.geometry.format); cube.big_endian && element > 1) {
    swap_bytes(image.whole(), element, feed.stream());
  }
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
                                  const FileProgress& progress) {
  EnviCube cube = open_envi(path);
  Geometry by_pixel = cube.geometry;
  by_pixel.layout = CUVIS_CUDA_LAYOUT_BIP;
  auto image = allocate_image(device, backend,
                              std::make_shared<ImageDescription>(
                                  by_pixel, std::move(cube.wavelengths), std::move(cube.metadata)));
  with_progress(image->size(), progress, [&](const Progress& report) {
    (needs_reordering(cube.geometry) ? load_reordering : load_in_order)(cube, *image, report);
  });
  return image;
}

void save_cube(const std::string& path, const Buffer& image, const FileProgress& progress) {
  await_default_stream(image.whole());
  save_envi(path, description_of(image), [&](const EnviDataWriter& write) {
    with_progress(image.size(), progress,
                  [&](const Progress& report) { drain(image.whole(), write, report); });
  });
}

}  // namespace cuvis_cuda::impl
