#include "convert/source_file.hpp"

#include "image/image.hpp"

namespace cuvis_cuda::impl {

LoadedPart SourceFile::load(const Selection& window, Device& device,
                            const ProgressCallback& progress, int32_t layout) const {
  Geometry geometry = window.geometry_in(description->geometry());
  geometry.layout = layout;
  LoadedPart part{allocate_image(device, geometry), Selection(geometry)};
  read(window, layout, *part.image, progress);
  return part;
}

}  // namespace cuvis_cuda::impl
