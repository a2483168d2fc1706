#include "geometry/geometry.hpp"

#include <array>
#include <limits>

#include "base/error.hpp"

namespace cuvis_cuda::impl {
namespace {

struct FormatInfo {
  const char* name;
  uint64_t size;
};

const FormatInfo& info_of(int32_t format) {
  static constexpr std::array<FormatInfo, 8> kFormats{{{"uint8", 1},
                                                       {"uint16", 2},
                                                       {"uint32", 4},
                                                       {"float32", 4},
                                                       {"int16", 2},
                                                       {"int32", 4},
                                                       {"float64", 8},
                                                       {"float16", 2}}};
  if (format < 1 || format > std::ssize(kFormats)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "{} is not a format; use a cuvis_cuda_format_t", format);
  }
  return kFormats[static_cast<size_t>(format - 1)];
}

}  // namespace

uint64_t element_size(int32_t format) { return info_of(format).size; }

const char* format_name(int32_t format) { return info_of(format).name; }

const char* layout_name(int32_t layout) {
  static constexpr std::array kLayouts{"bip", "bil", "bsq"};
  if (layout < 0 || layout >= std::ssize(kLayouts)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "{} is not a layout; use a cuvis_cuda_layout_t", layout);
  }
  return kLayouts[static_cast<size_t>(layout)];
}

void Geometry::check() const {
  const uint64_t element = element_size(format);
  layout_name(layout);
  if (width == 0 || height == 0 || bands == 0) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "an image of {} has no elements", summary());
  }
  if (width > kMaxImageSide || height > kMaxImageSide || bands > kMaxBands ||
      width * height > kMaxImageBytes / (bands * element)) {
    fail(CUVIS_CUDA_ERROR_LIMIT,
         "an image of {} is past the limit of {} pixels a side, {} channels or 64 TiB", summary(),
         grouped(kMaxImageSide), grouped(kMaxBands));
  }
}

Geometry checked_geometry_of(const cuvis_cuda_image_description_t& given) {
  const Geometry geometry{given.width, given.height, given.channels, given.format, given.layout};
  geometry.check();
  return geometry;
}

uint64_t Geometry::bytes() const { return width * height * bands * element_size(format); }

std::string Geometry::summary() const {
  return format_text("{} x {} x {} {}", width, height, bands, format_name(format));
}

Strides Geometry::strides() const {
  const uint64_t size = element_size(format);
  const uint64_t row = width * size;
  if (layout == CUVIS_CUDA_LAYOUT_BSQ) return {row, size, row * height};
  if (layout == CUVIS_CUDA_LAYOUT_BIL) return {row * bands, size, row};
  return {row * bands, size * bands, size};
}

bool is_integer_format(int32_t format) {
  bool is_integer = false;
  with_element_of(format, [&](auto sample) { is_integer = std::is_integral_v<decltype(sample)>; });
  return is_integer;
}

Limits<double> limits_of(int32_t format) {
  Limits<double> limits{-HUGE_VAL, HUGE_VAL};
  with_element_of(format, [&]<class Element>(Element) {
    if constexpr (std::is_same_v<Element, Half>) limits = {-65504, 65504};
    if constexpr (std::is_integral_v<Element>) {
      limits = {std::numeric_limits<Element>::min(), std::numeric_limits<Element>::max()};
    }
  });
  return limits;
}

}  // namespace cuvis_cuda::impl
