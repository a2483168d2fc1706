#pragma once

#include <string>

#include "geometry/description.hpp"
#include "io/envi/comments.hpp"

namespace cuvis_cuda::impl::envi {

// The header of an image. Metadata that would read back as something else is refused.
std::string format_header(const ImageDescription& description, const Notes& notes);

}  // namespace cuvis_cuda::impl::envi
