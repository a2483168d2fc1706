#include "io/slabs.hpp"

#include <algorithm>
#include <map>

#include "convert/plan.hpp"
#include "memory/transfer/pipeline.hpp"

namespace cuvis_cuda::impl {
namespace {

// A slab is the part of a file that is read and rearranged in one step. This bounds the scratch
// memory of a load.
constexpr uint64_t kSlabBytes = 64 * kMiB;

// Cuts a range of lines into slabs that end at multiples of `block` lines. If a single line exceeds
// a slab and the file has no blocks, each line is cut into pieces.
std::vector<Crop> cut_into_slabs(const Crop& lines, uint64_t pixel_bytes, uint64_t block) {
  const uint64_t max_pixels = kSlabBytes / pixel_bytes;
  const uint64_t width = block == 1 ? std::min(lines.width, max_pixels) : lines.width;
  const uint64_t height = std::max<uint64_t>(max_pixels / lines.width / block, 1) * block;
  const uint64_t end = lines.y + lines.height;
  std::vector<Crop> slabs;
  for (uint64_t y = lines.y; y < end; y += slabs.back().height) {
    for (uint64_t x = 0; x < lines.width; x += width) {
      slabs.push_back(
          {x, y, std::min(width, lines.width - x), std::min(height - y % block, end - y)});
    }
  }
  return slabs;
}

}  // namespace

void read_lines(const CubeReader& reader, const Selection& selection, int32_t layout,
                const Buffer& target, const Progress& progress) {
  const StoredCube& cube = reader.cube();
  const Geometry file = cube.geometry();
  // A BIP file is read with all its bands, and the kernel picks from them. Of a BIL or BSQ file,
  // only the selected bands are read.
  const bool is_by_pixel = file.layout == CUVIS_CUDA_LAYOUT_BIP;
  Selection window = is_by_pixel ? Selection(file) : selection;
  const uint64_t file_pixel_bytes = window.bands.size() * element_size(file.format);
  const uint64_t pixel_bytes = selection.bands.size() * element_size(file.format);
  const bool swaps_bytes = cube.big_endian && element_size(file.format) > 1;
  const bool needs_kernel =
      swaps_bytes || !selection.has_all_bands_of(file) || (layout != file.layout && file.bands > 1);
  // A slab is one contiguous range only in a BIP target, so other targets are read in one piece.
  const auto slabs = layout == CUVIS_CUDA_LAYOUT_BIP
                         ? cut_into_slabs(selection.crop, file_pixel_bytes, cube.lines_per_block)
                         : std::vector{selection.crop};

  Device& device = target.device();
  std::map<std::pair<uint64_t, uint64_t>, ConversionPlan> plans;  // by a slab's width and height
  uint64_t max_pixels = 0;
  for (const Crop& slab : slabs) {
    if (!needs_kernel) break;
    window.crop = slab;
    const Geometry as_read = window.geometry_in(file);
    Selection picked(as_read);
    if (is_by_pixel) picked.bands = selection.bands;
    plans.try_emplace({slab.width, slab.height}, device, as_read, picked,
                      picked.geometry_in(cube.description->geometry()), Arithmetic{});
    max_pixels = std::max(max_pixels, slab.width * slab.height);
  }
  const auto scratch = needs_kernel ? allocate_buffer(device, max_pixels * file_pixel_bytes,
                                                      CUVIS_CUDA_IPC_BACKEND_AUTO)
                                    : nullptr;

  Uploader uploader(device);
  uint64_t done = 0;
  for (const Crop& slab : slabs) {
    window.crop = slab;
    const uint64_t size = slab.width * slab.height * file_pixel_bytes;
    uploader.write(needs_kernel ? scratch->writable(0, size) : target.writable(done, size),
                   reader.read(window),
                   [&](uint64_t read) { progress(done + read / file_pixel_bytes * pixel_bytes); });
    if (needs_kernel) {
      plans.at({slab.width, slab.height})
          .run(scratch->start(), target.start() + done, uploader.stream(), {}, {}, swaps_bytes);
    }
    done += slab.width * slab.height * pixel_bytes;
  }
  uploader.finish();
  reader.require_unchanged();
}

}  // namespace cuvis_cuda::impl
