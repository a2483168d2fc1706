#pragma once

#include <memory>

#include "geometry/description.hpp"
#include "memory/buffer.hpp"

namespace cuvis_cuda::impl {

// Throws for a buffer that is no image.
const ImageDescription& description_of(const Buffer& image);

// Checks that the description, if any, fits the memory.
std::shared_ptr<Buffer> make_image(Buffer::Parts memory,
                                   std::shared_ptr<const ImageDescription> description);

std::shared_ptr<Buffer> allocate_image(Device& device, int backend,
                                       std::shared_ptr<const ImageDescription> description);

// Allocates an image without wavelengths or metadata, for an intermediate result.
std::shared_ptr<Buffer> allocate_image(Device& device, const Geometry& geometry);

}  // namespace cuvis_cuda::impl
