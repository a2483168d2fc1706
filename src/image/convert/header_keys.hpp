#pragma once

#include <memory>

#include "image/convert/selection.hpp"

namespace cuvis_cuda::impl {

// Describes a selection of an image in another geometry. Its wavelengths and header keys follow the
// selection, and keys that are no longer true are left out.
std::shared_ptr<const ImageDescription> describe_part(const ImageDescription& whole,
                                                      const Selection& selection,
                                                      const Geometry& geometry, bool keeps_values);

}  // namespace cuvis_cuda::impl
