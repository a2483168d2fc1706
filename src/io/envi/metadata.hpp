#pragma once

#include "geometry/description.hpp"
#include "io/envi/header.hpp"

namespace cuvis_cuda::impl::envi {

// Moves out the values that do not describe the data, and adds a warning for each that is dropped.
Metadata take_metadata(Header& header);

}  // namespace cuvis_cuda::impl::envi
