#pragma once

#include "geometry/description.hpp"
#include "io/axes.hpp"
#include "io/tiff/raster.hpp"

namespace cuvis_cuda::impl::tiff {

// The cube that a file holds, and where its pixels lie.
struct Contents {
  Raster raster;
  // tifffile stores an array of (height, width, channels) so, unless it is told otherwise.
  bool pages_are_lines = false;
  std::shared_ptr<const ImageDescription> description;
  std::vector<std::string> paths;  // of the file and its sidecars
  std::vector<std::string> warnings;
};

// Reads the file's tags and sidecars, but no pixels.
Contents read_contents(const InputFile& file, const std::optional<Axes>& axes);

}  // namespace cuvis_cuda::impl::tiff
