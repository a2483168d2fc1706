#pragma once

#include "geometry/description.hpp"
#include "io/envi/header.hpp"

namespace cuvis_cuda::impl::envi {

// Moves the metadata out of the header: all entries except those that describe the encoding. Adds a
// warning to the header for each value that a repeated key overrides.
Metadata take_metadata(Header& header);

}  // namespace cuvis_cuda::impl::envi
