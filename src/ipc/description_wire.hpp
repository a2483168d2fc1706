#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "geometry/description.hpp"

namespace cuvis_cuda::impl {

// A description as bytes for another process. No description is no bytes.
std::string encode(const ImageDescription* description);
std::shared_ptr<const ImageDescription> decode_description(std::string_view bytes);

}  // namespace cuvis_cuda::impl
