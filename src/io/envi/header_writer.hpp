#pragma once

#include <string>

#include "geometry/description.hpp"
#include "io/envi/comments.hpp"

namespace cuvis_cuda::impl::envi {

// Returns the text of an image's header. Throws for metadata that would be read back differently.
std::string format_header(const ImageDescription& description, const Notes& notes);

}  // namespace cuvis_cuda::impl::envi
