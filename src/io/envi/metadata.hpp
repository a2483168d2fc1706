#pragma once

#include "geometry/description.hpp"
#include "io/envi/header.hpp"

namespace cuvis_cuda::impl::envi {

// Moves out the values that do not describe the data, and adds a warning for each that is dropped.
Metadata take_metadata(Header& header);

// Removes the keys that say how a file's data lies, which a save writes from the image itself.
void remove_keys_of_the_data(Metadata& metadata);

}  // namespace cuvis_cuda::impl::envi
