#include "convert/source_file.hpp"

#include "image/image.hpp"

namespace cuvis_cuda::impl {

LoadedPart SourceFile::load(Selection wanted, Device& device,
                            const ProgressCallback& progress) const {
  const Crop crop = wanted.crop;
  wanted.crop = {0, crop.y, description->geometry().width, crop.height};
  const Geometry geometry = wanted.geometry_in(description->geometry());
  LoadedPart part{allocate_image(device, geometry), Selection(geometry)};
  part.selection.crop = {crop.x, 0, crop.width, crop.height};
  read(wanted, *part.image, progress);
  return part;
}

}  // namespace cuvis_cuda::impl
