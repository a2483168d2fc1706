#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/console.hpp"
#include "cuvis_cuda/description.hpp"

namespace cli {

using cuvis_cuda::Description;
using cuvis_cuda::Geometry;

// An element type's size in bytes, and a function that reads one element.
struct ElementType {
  size_t size;
  double (*read)(const std::byte* element);
};
ElementType element_type(cuvis_cuda::Format format);
std::string_view layout_name(cuvis_cuda::Layout layout);

// The position of a sample among the image's elements.
uint64_t element_index(const Geometry& geometry, uint64_t x, uint64_t y, uint64_t band);

// Empty if the header has no such key.
std::string header_value(const Description& image, std::string_view key);

// "43 x 31 x 580 uint16".
std::string format_shape(const Geometry& geometry);
// The image as rows of the text output, and as the JSON output's "image".
console::Lines image_lines(const Description& image);
Json image_json(const Description& image);

}  // namespace cli
