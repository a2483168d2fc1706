#include "io/slabs.hpp"

#include <algorithm>

namespace cuvis_cuda::impl {
namespace {

// A load needs this much scratch memory, not the cube's size.
constexpr uint64_t kSlabBytes = 64 * kMiB;

// Reads from equal runs that lie anywhere in the file, with one call for those that touch.
template <class OffsetOf>
void read_runs(const InputFile& file, uint64_t run_bytes, OffsetOf offset_of, uint64_t offset,
               std::span<std::byte> chunk) {
  while (!chunk.empty()) {
    uint64_t run = offset / run_bytes;
    const uint64_t start = offset_of(run) + offset % run_bytes;
    uint64_t length = run_bytes - offset % run_bytes;
    while (length < chunk.size() && offset_of(++run) == start + length) length += run_bytes;
    length = std::min(length, chunk.size());
    file.read(start, chunk.first(length));
    offset += length;
    chunk = chunk.subspan(length);
  }
}

}  // namespace

Slabs::Slabs(const EnviCube& cube, const Selection& selection)
    : cube_(cube),
      selection_(selection),
      takes_all_bands_(selection.has_all_bands_of(cube.geometry)) {
  const uint64_t unit = cube.geometry.layout == CUVIS_CUDA_LAYOUT_BIL ? cube.geometry.width : 1;
  const uint64_t units = std::max<uint64_t>(kSlabBytes / geometry_of(unit).bytes(), 1);
  pixels_in_one_ = std::min(units * unit, total_pixels());
}

Geometry Slabs::geometry_of(uint64_t pixels) const {
  Geometry slab = cube_.geometry;
  if (slab.layout != CUVIS_CUDA_LAYOUT_BIL) slab.width = pixels;
  slab.height = pixels / slab.width;
  if (have_only_selected_bands()) slab.bands = selection_.bands.size();
  return slab;
}

void Slabs::read(uint64_t first_pixel, uint64_t pixels, uint64_t offset,
                 std::span<std::byte> chunk) const {
  const Geometry& file = cube_.geometry;
  const std::vector<uint32_t>& bands = selection_.bands;
  const uint64_t size = element_size(file.format);
  const uint64_t pixel = selection_.crop.y * file.width + first_pixel;
  const uint64_t start = cube_.data_offset + pixel * file.bands * size;
  if (file.layout == CUVIS_CUDA_LAYOUT_BSQ) {
    const auto band_at = [&](uint64_t run) {
      return cube_.data_offset + (bands[run] * file.width * file.height + pixel) * size;
    };
    read_runs(cube_.data, pixels * size, band_at, offset, chunk);
  } else if (takes_all_bands_ || !have_only_selected_bands()) {
    cube_.data.read(start + offset, chunk);
  } else {
    const auto row_at = [&](uint64_t run) {
      return start +
             (run / bands.size() * file.bands + bands[run % bands.size()]) * file.width * size;
    };
    read_runs(cube_.data, file.width * size, row_at, offset, chunk);
  }
}

}  // namespace cuvis_cuda::impl
