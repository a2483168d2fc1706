#pragma once

#include <string>
#include <string_view>

#include "common/console.hpp"
#include "cuvis_cuda/description.hpp"

namespace cli {

using cuvis_cuda::Description;
using cuvis_cuda::Geometry;

// Empty if the header has no such key.
std::string header_value(const Description& image, std::string_view key);

// "43 x 31 x 580 uint16", or for a line channel "43 x lines x 580 uint16".
std::string format_shape(const Geometry& geometry);
// The image as rows of the text output, and as the JSON output's "image".
console::Lines image_lines(const Description& image);
Json image_json(const Description& image);

}  // namespace cli
