#pragma once

#include "image/selection.hpp"
#include "io/envi/envi.hpp"

namespace cuvis_cuda::impl {

// Cuts whole lines of a file into slabs, each of which becomes one stretch of a cube that is
// interleaved by pixel. A slab is whole lines of a BIL file, and whole pixels of any other.
class Slabs {
 public:
  Slabs(const EnviCube& cube, const Selection& selection);

  uint64_t total_pixels() const { return selection_.crop.height * cube_.geometry.width; }
  uint64_t pixels_in_one() const { return pixels_in_one_; }
  // How a slab of that many pixels lies once it has been read.
  Geometry geometry_of(uint64_t pixels) const;
  // A file that keeps a pixel's bands together is read with all of them.
  bool have_only_selected_bands() const { return cube_.geometry.layout != CUVIS_CUDA_LAYOUT_BIP; }

  // Reads some of the bytes of the slab that begins at that pixel.
  void read(uint64_t first_pixel, uint64_t pixels, uint64_t offset,
            std::span<std::byte> chunk) const;

 private:
  const EnviCube& cube_;
  const Selection& selection_;
  bool takes_all_bands_;
  uint64_t pixels_in_one_;
};

}  // namespace cuvis_cuda::impl
