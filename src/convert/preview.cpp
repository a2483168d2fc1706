#include "convert/preview.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "geometry/keys/lists.hpp"
#include "geometry/keys/values.hpp"
#include "image/image.hpp"
#include "image/no_data.hpp"
#include "memory/transfer/transfer.hpp"

namespace cuvis_cuda::impl {
namespace {

using Indices = std::vector<uint64_t>;

// Returns the bands nearest to red, green and blue, or none if one of the three is missing.
Indices nearest_to_primaries(const std::vector<double>& wavelengths) {
  constexpr double kToleranceNm = 40;
  Indices bands;
  for (const double primary : {640, 550, 460}) {
    const auto distance = [&](double nanometres) { return std::abs(nanometres - primary); };
    const auto nearest = std::ranges::min_element(wavelengths, {}, distance);
    if (nearest == wavelengths.end() || distance(*nearest) > kToleranceNm) return {};
    bands.push_back(static_cast<uint64_t>(nearest - wavelengths.begin()));
  }
  return bands;
}

// The header's `default bands`, which count from 1, or else three that are spread out.
Indices false_colour_bands(const ImageDescription& image) {
  const uint64_t count = image.geometry().bands;
  if (count == 1) return {0};
  const std::string* list = image.find("default bands");
  const Items words = list == nullptr ? Items{} : words_in(*list);
  Indices named;
  for (const std::string& word : words) {
    const double number = envi::parse_number(word).value_or(0);
    if (number < 1 || number > static_cast<double>(count)) break;
    named.push_back(static_cast<uint64_t>(number) - 1);
  }
  if (named.size() == words.size() && (named.size() == 1 || named.size() == 3)) return named;
  return {count * 5 / 6, count / 2, count / 6};
}

// Reads single elements of an image on any device, and caches the piece that starts at the last
// miss on the host. Read in rising order, a large cube costs little more download than the lines
// that are shown.
class ElementReader {
 public:
  explicit ElementReader(const Buffer& image)
      : image_(image), format_(description_of(image).geometry().format) {}

  double at(uint64_t offset) {
    if (offset < start_ || offset - start_ >= piece_.size()) {
      start_ = offset;
      piece_.resize(std::min(256 * kKiB, image_.size() - offset));
      copy(host_region(piece_.data(), piece_.size()), image_.readable(offset, piece_.size()));
    }
    double value = 0;
    with_element_of(format_, [&]<class Element>(Element) {
      value = to_real<double>(read_as<Element>(&piece_[offset - start_]));
    });
    return value;
  }

 private:
  const Buffer& image_;
  int32_t format_;
  uint64_t start_ = 0;
  std::vector<std::byte> piece_;
};

// Returns the values that become black and white in the contrast stretch.
std::pair<double, double> stretch_of(std::vector<double> values) {
  constexpr size_t kClippedPercent = 2;
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (values.empty()) return {0, 0};
  const auto ranked = [&](size_t rank) {
    std::ranges::nth_element(values, values.begin() + static_cast<ptrdiff_t>(rank));
    return values[rank];
  };
  const size_t last = values.size() - 1;
  const size_t clipped = last * kClippedPercent / 100;
  const std::pair stretch{ranked(clipped), ranked(last - clipped)};
  // In a nearly constant image, such as a mask, the percentiles are equal and the outliers are all
  // there is to see, so the full range is used.
  return stretch.first < stretch.second ? stretch : std::pair{ranked(0), ranked(last)};
}

// Maps a value to a brightness from 0 to 1. Halving keeps the difference of any two doubles finite.
double level_of(double value, std::pair<double, double> stretch) {
  if (std::isnan(value)) return 0;
  const double range = stretch.second / 2 - stretch.first / 2;
  return range > 0 ? std::clamp((value / 2 - stretch.first / 2) / range, 0.0, 1.0) : 0.5;
}

// Returns the smallest subsampling step that keeps the preview within the limits.
uint64_t step_within(const Geometry& image, uint64_t max_side, uint64_t max_pixels) {
  uint64_t step = max_side == 0 ? 1 : (std::max(image.width, image.height) - 1) / max_side + 1;
  while (max_pixels != 0 &&
         divide_up(image.width, step) * divide_up(image.height, step) > max_pixels) {
    ++step;
  }
  return step;
}

// Every step-th pixel of every step-th line of each band, with NaN where there is no value to show.
std::vector<std::vector<double>> sample(const Buffer& image, const Indices& bands, uint64_t step) {
  const Geometry& geometry = description_of(image).geometry();
  const Strides strides = geometry.strides();
  const double no_data = first_no_data_of(description_of(image)).value_or(NAN);
  // In BIL and BSQ the bands lie far apart, so each gets its own reader.
  const size_t reader_count = geometry.layout == CUVIS_CUDA_LAYOUT_BIP ? 1 : bands.size();
  std::vector<ElementReader> readers(reader_count, ElementReader(image));
  std::vector<std::vector<double>> planes(bands.size());
  // Red usually has the highest band. Reading it first would step back, and download again.
  std::multimap<uint64_t, size_t> colours_by_band;
  for (size_t colour = 0; colour < bands.size(); ++colour)
    colours_by_band.emplace(bands[colour], colour);
  for (uint64_t y = 0; y < geometry.height; y += step) {
    for (uint64_t x = 0; x < geometry.width; x += step) {
      for (const auto& [band, colour] : colours_by_band) {
        const double value = readers[colour % reader_count].at(
            y * strides.line + x * strides.pixel + band * strides.band);
        planes[colour].push_back(std::isfinite(value) && value != no_data ? value : NAN);
      }
    }
  }
  return planes;
}

// The red, green and blue of each class of a class map. Empty for any other image.
std::vector<std::byte> class_colours_of(const ImageDescription& image) {
  const std::string* lookup = image.find("class lookup");
  const Geometry& geometry = image.geometry();
  if (lookup == nullptr || geometry.bands != 1 || !is_integer_format(geometry.format)) return {};
  std::vector<std::byte> colours;
  for (const std::string& word : words_in(*lookup)) {
    const double level = envi::parse_number(word).value_or(-1);
    if (level < 0 || level > 255) return {};
    colours.push_back(static_cast<std::byte>(std::lround(level)));
  }
  return colours.size() % 3 == 0 ? colours : std::vector<std::byte>{};
}

void draw_classes(const std::vector<double>& classes, const std::vector<std::byte>& colours,
                  std::byte* pixels) {
  constexpr std::byte kUnclassifiedGrey{64};
  for (const double index : classes) {
    if (index >= 0 && index * 3 < static_cast<double>(colours.size())) {
      pixels = std::copy_n(&colours[static_cast<size_t>(index) * 3], 3, pixels);
    } else {
      pixels = std::fill_n(pixels, 3, std::isnan(index) ? std::byte{0} : kUnclassifiedGrey);
    }
  }
}

}  // namespace

Preview preview_of(const Buffer& image, uint64_t max_side, uint64_t max_pixels) {
  const ImageDescription& description = description_of(image);
  const Geometry& geometry = description.geometry();
  Indices bands = nearest_to_primaries(description.wavelengths());
  const bool is_true_colour = !bands.empty();
  if (!is_true_colour) bands = false_colour_bands(description);
  const uint64_t step = step_within(geometry, max_side, max_pixels);
  const auto class_colours = class_colours_of(description);
  const auto planes = sample(image, bands, step);
  if (!class_colours.empty()) bands = {0, 0, 0};

  auto picture = allocate_image(device_at(CUVIS_CUDA_DEVICE_HOST),
                                {divide_up(geometry.width, step), divide_up(geometry.height, step),
                                 bands.size(), CUVIS_CUDA_FORMAT_UINT8});
  std::byte* pixels = pointer_to(picture->start());
  if (!class_colours.empty()) {
    draw_classes(planes.front(), class_colours, pixels);
    return {std::move(picture), std::move(bands)};
  }
  for (size_t colour = 0; colour < planes.size(); ++colour) {
    const auto stretch = stretch_of(planes[colour]);
    for (size_t pixel = 0; pixel < planes[colour].size(); ++pixel) {
      const double level = level_of(planes[colour][pixel], stretch);
      // Gamma correction: a sensor is linear in light, and a screen is not.
      const double shown = is_true_colour ? std::sqrt(level) : level;
      pixels[pixel * planes.size() + colour] = static_cast<std::byte>(std::lround(255 * shown));
    }
  }
  return {std::move(picture), std::move(bands)};
}

}  // namespace cuvis_cuda::impl
