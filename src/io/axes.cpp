#include "io/axes.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace cuvis_cuda::impl {

Axes::Axes(std::string_view text) : letters_(ascii_lowercase(text)) {
  for (const auto& [name, letters] : {std::pair{"bip", "hwc"}, {"bil", "hcw"}, {"bsq", "chw"}}) {
    if (letters_ == name) letters_ = letters;
  }
  for (const auto& [other, letter] : {std::pair{'y', 'h'}, {'x', 'w'}, {'b', 'c'}}) {
    std::ranges::replace(letters_, other, letter);
  }
  const auto is_wrong = [&](char letter) {
    return std::string_view("hwc").find(letter) == std::string_view::npos ||
           std::ranges::count(letters_, letter) != 1;
  };
  if (letters_.empty() || letters_.size() > 3 || std::ranges::any_of(letters_, is_wrong)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "the axes are \"{:.40}\"; give the array's own order in the letters h (height), w (width) "
         "and c (channels), such as \"chw\"",
         printable(text));
  }
}

Axes Axes::reversed() const { return Axes(std::string(letters_.rbegin(), letters_.rend())); }

bool Axes::is_transposed() const {
  const size_t height = letters_.find('h');
  return height != std::string::npos && letters_.find('w') < height;
}

int32_t Axes::layout() const {
  const size_t channels = letters_.find('c');
  if (channels >= letters_.size() - 1) return CUVIS_CUDA_LAYOUT_BIP;
  return channels == 0 ? CUVIS_CUDA_LAYOUT_BSQ : CUVIS_CUDA_LAYOUT_BIL;
}

Geometry Axes::geometry_of(std::span<const uint64_t> shape, int32_t format) const {
  const auto extent_of = [&](char letter) {
    const size_t axis = letters_.find(letter);
    return axis == std::string::npos ? 1 : shape[axis];
  };
  Geometry geometry{extent_of('w'), extent_of('h'), extent_of('c'), format, layout()};
  if (is_transposed()) std::swap(geometry.width, geometry.height);
  return geometry;
}

std::optional<Axes> axes_if_given(const char* text) {
  return text == nullptr ? std::nullopt : std::optional(Axes(text));
}

}  // namespace cuvis_cuda::impl
