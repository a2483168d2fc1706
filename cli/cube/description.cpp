#include "cube/description.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "common/json.hpp"

namespace cli {
namespace {

using cuvis_cuda::Format;
using cuvis_cuda::Layout;

template <class Element>
ElementType type_of() {
  return {sizeof(Element), [](const std::byte* bytes) {
            Element element{};
            std::memcpy(&element, bytes, sizeof element);
            return static_cast<double>(element);
          }};
}

double read_float16(const std::byte* bytes) {
  uint16_t bits = 0;
  std::memcpy(&bits, bytes, sizeof bits);
  const int exponent = bits / 1024 % 32;
  const int fraction = bits % 1024;
  double size = std::ldexp(exponent == 0 ? fraction : 1024 + fraction, std::max(exponent, 1) - 25);
  if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
  return bits >= 0x8000 ? -size : size;
}

}  // namespace

std::string_view layout_name(Layout layout) {
  constexpr std::array kNames{"bip", "bil", "bsq"};
  return kNames.at(static_cast<size_t>(layout));
}

ElementType element_type(Format format) {
  switch (format) {
    case Format::kUint8:
      return type_of<uint8_t>();
    case Format::kUint16:
      return type_of<uint16_t>();
    case Format::kUint32:
      return type_of<uint32_t>();
    case Format::kFloat32:
      return type_of<float>();
    case Format::kInt16:
      return type_of<int16_t>();
    case Format::kInt32:
      return type_of<int32_t>();
    case Format::kFloat64:
      return type_of<double>();
    case Format::kFloat16:
      return {sizeof(uint16_t), read_float16};
  }
  throw Failure("unsupported", "the image's format is newer than this program");
}

uint64_t element_index(const Geometry& geometry, uint64_t x, uint64_t y, uint64_t band) {
  const auto [width, height, channels, format, layout] = geometry;
  if (layout == Layout::kBsq) return (band * height + y) * width + x;
  if (layout == Layout::kBil) return (y * channels + band) * width + x;
  return (y * width + x) * channels + band;
}

std::string header_value(const Description& image, std::string_view key) {
  for (const auto& [name, value] : image.metadata) {
    if (name == key) return value;
  }
  return "";
}

std::string format_shape(const Geometry& geometry) {
  return format_text("{} x {} x {} {}", geometry.width, geometry.height, geometry.channels,
                     format_name(geometry.format));
}

console::Lines image_lines(const Description& image) {
  std::string range = "none";
  if (!image.wavelengths.empty()) {
    const auto [shortest, longest] = std::ranges::minmax(image.wavelengths);
    range = format_text("{:.7g} to {:.7g} nm", shortest, longest);
  }
  console::Lines lines{row("cube", format_text("{}, {}", format_shape(image.geometry),
                                               layout_name(image.geometry.layout))),
                       row("wavelengths", range)};
  if (std::string description = header_value(image, "description"); !description.empty()) {
    std::ranges::replace(description, '\n', ' ');
    lines.push_back(row("description", description));
  }
  return lines;
}

Json image_json(const Description& image) {
  const auto& [geometry, wavelengths, header, comments] = image;
  return {{"width", geometry.width},
          {"height", geometry.height},
          {"channels", geometry.channels},
          {"format", format_name(geometry.format)},
          {"layout", layout_name(geometry.layout)},
          {"wavelengths", wavelengths.empty() ? Json() : Json(wavelengths)},
          {"header", Json::object_t(header.begin(), header.end())},
          {"comments", comments}};
}

}  // namespace cli
