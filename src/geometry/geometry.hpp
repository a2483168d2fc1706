#pragma once

#include <cstdint>
#include <string>

#include "geometry/elements.hpp"

namespace cuvis_cuda::impl {

constexpr uint64_t kMaxImageSide = (uint64_t{1} << 31) - 1;
constexpr uint64_t kMaxBands = uint64_t{1} << 20;
constexpr uint64_t kMaxImageBytes = uint64_t{1} << 46;

// The bytes from one line, one pixel and one band to the next.
struct Strides {
  uint64_t line = 0;
  uint64_t pixel = 0;
  uint64_t band = 0;
};

// A cube's size, element format and layout. The format and the layout are integers from the C API,
// and may be invalid until check() has passed.
struct Geometry {
  uint64_t width = 0;
  uint64_t height = 0;
  uint64_t bands = 0;
  int32_t format = 0;
  int32_t layout = CUVIS_CUDA_LAYOUT_BIP;

  bool operator==(const Geometry&) const = default;

  // Throws for an unknown format or layout, an extent of 0, or a size past the limits.
  void check() const;
  uint64_t bytes() const;
  Strides strides() const;
  // For messages: "43 x 31 x 580 uint16".
  std::string summary() const;
};

Geometry checked_geometry_of(const cuvis_cuda_image_description_t& given);

// Each of these throws for an unknown format or layout.
uint64_t element_size(int32_t format);
const char* format_name(int32_t format);
const char* layout_name(int32_t layout);

bool is_integer_format(int32_t format);
// The values at which a format saturates. They are infinite for float32 and float64.
Limits<double> limits_of(int32_t format);

// Whether the cuvis SDK has this format too.
inline bool is_vendor_format(int32_t format) {
  return format >= imbuffer_format_uint8 && format <= imbuffer_format_float;
}

}  // namespace cuvis_cuda::impl
