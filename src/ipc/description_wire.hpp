#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "geometry/description.hpp"

namespace cuvis_cuda::impl {

// Serializes a description for another process. A null description gives an empty string.
std::string encode(const ImageDescription* description);
std::shared_ptr<const ImageDescription> decode_description(std::string_view bytes);

}  // namespace cuvis_cuda::impl
