#include "cube/description.hpp"

#include <algorithm>

#include "common/json.hpp"

namespace cli {

std::string header_value(const Description& image, std::string_view key) {
  for (const auto& [name, value] : image.metadata) {
    if (name == key) return value;
  }
  return "";
}

std::string format_shape(const Geometry& geometry) {
  return format_text("{} x {} x {} {}", geometry.width,
                     geometry.height == 0 ? "lines" : std::to_string(geometry.height),
                     geometry.channels, format_name(geometry.format));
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
          {"height", geometry.height == 0 ? Json() : Json(geometry.height)},
          {"channels", geometry.channels},
          {"format", format_name(geometry.format)},
          {"layout", layout_name(geometry.layout)},
          {"wavelengths", wavelengths.empty() ? Json() : Json(wavelengths)},
          {"header", Json::object_t(header.begin(), header.end())},
          {"comments", comments}};
}

}  // namespace cli
