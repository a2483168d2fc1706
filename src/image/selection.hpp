#pragma once

#include <vector>

#include "geometry/description.hpp"

namespace cuvis_cuda::impl {

// A caller's crop. An extent of 0 reaches to the edge.
struct Crop {
  uint64_t x = 0;
  uint64_t y = 0;
  uint64_t width = 0;
  uint64_t height = 0;
};

// A part of an image, known to lie inside it.
struct Selection {
  // A choice of nothing but zeros takes all the bands.
  Selection(const ImageDescription& image, Crop wanted, const cuvis_cuda_bands_t& choice);
  // All of it.
  explicit Selection(const Geometry& image);

  // In their order.
  bool has_all_bands_of(const Geometry& image) const;
  // With the image's format and layout.
  Geometry geometry_in(Geometry image) const;

  Crop crop;
  std::vector<uint32_t> bands;
};

}  // namespace cuvis_cuda::impl
