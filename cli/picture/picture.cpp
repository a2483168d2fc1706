#include "picture/picture.hpp"

#include <utility>

#include "common/json.hpp"

namespace cli {
namespace {

constexpr uint64_t kMaxSide = 1'000'000;  // libpng's limit
constexpr uint64_t kMaxPixels = uint64_t{4096} * 4096;

}  // namespace

Picture::Picture(const cuvis_cuda::Buffer& image, std::string path)
    : file_(std::move(path)),
      wavelengths_(image.description().wavelengths),
      preview_(cuvis_cuda::preview(image, kMaxSide, kMaxPixels)),
      is_class_map_(image.geometry().channels == 1 && preview_.bands.size() == 3) {}

std::string Picture::summary() const {
  std::vector<std::string> numbers;
  std::vector<std::string> wavelengths;
  for (const uint64_t band : preview_.bands) {
    numbers.push_back(format_text("{}", band + 1));
    if (!wavelengths_.empty()) wavelengths.push_back(format_text("{:.0f}", wavelengths_[band]));
  }
  const Geometry size = preview_.image.geometry();
  if (is_class_map_) {
    return format_text("{}, {} x {}, a colour for each class", file_.path(), size.width,
                       size.height);
  }
  return format_text(
      "{}, {} x {}, from band{} {}{}", file_.path(), size.width, size.height,
      numbers.size() == 1 ? "" : "s", join_with_commas(numbers),
      wavelengths.empty() ? "" : format_text(" ({} nm)", join_with_commas(wavelengths)));
}

Json Picture::json() const {
  auto numbers = preview_.bands;
  for (auto& number : numbers) ++number;
  const Geometry size = preview_.image.geometry();
  return {
      {"path", file_.path()}, {"width", size.width}, {"height", size.height}, {"bands", numbers}};
}

}  // namespace cli
