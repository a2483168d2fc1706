#include "picture/picture.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <utility>

#include "common/json.hpp"

namespace cli {
namespace {

constexpr uint64_t kMaxPixels = uint64_t{4096} * 4096;
constexpr uint64_t kMaxSide = 1'000'000;  // libpng's limit
constexpr size_t kClippedPercent = 2;

uint64_t thinned(uint64_t length, uint64_t step) { return (length + step - 1) / step; }

uint64_t step_for(const Geometry& image) {
  uint64_t step = thinned(std::max(image.width, image.height), kMaxSide);
  while (thinned(image.width, step) * thinned(image.height, step) > kMaxPixels) ++step;
  return step;
}

// NaN, which equals nothing, if there is none.
double ignore_value(const Description& image) {
  const std::string spelled = header_value(image, "data ignore value");
  const char* start = spelled.c_str() + (spelled.starts_with('{') ? 1 : 0);
  char* end = nullptr;
  const double value = image.geometry.format == cuvis_cuda::Format::kFloat32
                           ? std::strtof(start, &end)
                           : std::strtod(start, &end);
  return end == start ? std::numeric_limits<double>::quiet_NaN() : value;
}

// The values that become black and white.
std::pair<double, double> stretch_of(std::vector<double> values) {
  if (values.empty()) return {0, 0};
  const auto ranked = [&](size_t rank) {
    std::nth_element(values.begin(), values.begin() + static_cast<ptrdiff_t>(rank), values.end());
    return values[rank];
  };
  const size_t last = values.size() - 1;
  const size_t clipped = last * kClippedPercent / 100;
  const std::pair stretch{ranked(clipped), ranked(last - clipped)};
  // In a mask, the few values that would be clipped are all there is to see.
  return stretch.first < stretch.second ? stretch : std::pair{ranked(0), ranked(last)};
}

// From 0 to 1. Halving keeps the difference of any two doubles finite.
double level_of(double value, std::pair<double, double> stretch) {
  const double range = (stretch.second / 2) - (stretch.first / 2);
  return range > 0 ? std::clamp(((value / 2) - (stretch.first / 2)) / range, 0.0, 1.0) : 0.5;
}

}  // namespace

Picture::Picture(const Description& image, std::string path)
    : image_(image),
      file_(std::move(path)),
      bands_(bands_to_show(image)),
      step_(step_for(image.geometry)),
      width_(thinned(image.geometry.width, step_)),
      height_(thinned(image.geometry.height, step_)),
      planes_(bands_.indices.size()) {
  for (auto& plane : planes_) plane.reserve(width_ * height_);
}

// In every layout a band's samples come line by line, so each plane fills from its start.
void Picture::add(std::span<const std::byte> chunk) {
  const ElementType type = element_type(image_.geometry.format);
  const uint64_t first = std::exchange(elements_seen_, elements_seen_ + (chunk.size() / type.size));
  for (size_t colour = 0; colour < planes_.size(); ++colour) {
    auto& plane = planes_[colour];
    while (plane.size() < width_ * height_) {
      const uint64_t index = element_index(image_.geometry, plane.size() % width_ * step_,
                                           plane.size() / width_ * step_, bands_.indices[colour]);
      if (index >= elements_seen_) break;
      plane.push_back(type.read(&chunk[(index - first) * type.size]));
    }
  }
}

void Picture::save() {
  const double ignored = ignore_value(image_);
  const auto is_missing = [&](double value) { return !std::isfinite(value) || value == ignored; };
  std::vector<uint8_t> pixels(width_ * height_ * planes_.size());
  for (size_t colour = 0; colour < planes_.size(); ++colour) {
    const auto& plane = planes_[colour];
    auto present = plane;
    std::erase_if(present, is_missing);
    const auto stretch = stretch_of(std::move(present));
    for (size_t pixel = 0; pixel < plane.size(); ++pixel) {
      if (is_missing(plane[pixel])) continue;
      const double level = level_of(plane[pixel], stretch);
      // A sensor is linear in light, and a screen is not.
      const double shown = bands_.are_visible_light ? std::sqrt(level) : level;
      pixels[(pixel * planes_.size()) + colour] = static_cast<uint8_t>(std::lround(255 * shown));
    }
  }

  file_.write(pixels, width_, height_, planes_.size() == 1);
}

std::vector<uint64_t> Picture::band_numbers() const {
  auto numbers = bands_.indices;
  for (auto& number : numbers) ++number;
  return numbers;
}

std::string Picture::summary() const {
  std::vector<std::string> numbers;
  std::vector<std::string> wavelengths;
  for (const uint64_t number : band_numbers()) {
    numbers.push_back(format_text("{}", number));
    if (image_.wavelengths.empty()) continue;
    wavelengths.push_back(format_text("{:.0f}", image_.wavelengths[number - 1]));
  }
  return format_text(
      "{}, {} x {}, from band{} {}{}", file_.path(), width_, height_,
      numbers.size() == 1 ? "" : "s", join_with_commas(numbers),
      wavelengths.empty() ? "" : format_text(" ({} nm)", join_with_commas(wavelengths)));
}

Json Picture::json() const {
  return {
      {"path", file_.path()}, {"width", width_}, {"height", height_}, {"bands", band_numbers()}};
}

}  // namespace cli
