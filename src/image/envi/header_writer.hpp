#pragma once

#include <string>
#include <string_view>

#include "image/description.hpp"

namespace cuvis_cuda::impl::envi {

// The header of an image whose data file has the given extension. Metadata that would read back as
// something else is refused.
std::string spell_header(const ImageDescription& description, std::string_view data_extension);

}  // namespace cuvis_cuda::impl::envi
