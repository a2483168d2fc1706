#include "convert/steps/descriptions.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.hpp"
#include "geometry/keys/file_type.hpp"
#include "geometry/keys/lists.hpp"
#include "geometry/keys/values.hpp"
#include "image/header_keys.hpp"

namespace cuvis_cuda::impl {
namespace {

constexpr const char* kBandNamesKey = "band names";
constexpr const char* kClassNamesKey = "class names";
constexpr const char* kClassLookupKey = "class lookup";

bool is_class_key(std::string_view key) {
  return key == "classes" || key == kClassNamesKey || key == kClassLookupKey ||
         key == envi::kFileTypeKey;
}

std::string list_of_names(Items names) {
  for (std::string& name : names) {
    std::ranges::replace(name, ',', ';');
    std::ranges::replace(name, '{', '(');
    std::ranges::replace(name, '}', ')');
    std::ranges::replace_if(name, [](uint8_t code) { return code < ' ' || code == 0x7F; }, ' ');
    // Readers take a header's line that starts with a semicolon for a comment, and some drop an
    // empty item.
    name = envi::trimmed(name);
    if (name.empty() || name.starts_with(';')) name.insert(0, "_");
  }
  return as_list(names);
}

// Hues a golden angle apart, at three levels of brightness, so that any number of classes can be
// told apart. None is black or grey, which are left for no-data and no class.
std::string class_colours(uint64_t count) {
  Items levels;
  for (uint64_t index = 0; index < count; ++index) {
    const double hue = 3.5 + 2.2918 * static_cast<double>(index);  // in sixths of the circle
    const double brightness = std::array{240, 170, 205}[index / 5 % 3];
    for (const double primary : {5, 3, 1}) {
      const double sector = std::fmod(hue + primary, 6);
      const double shade = std::clamp(std::min(sector, 4 - sector), 0.0, 1.0);
      levels.push_back(std::to_string(std::lround(brightness * (1 - 0.8 * shade))));
    }
  }
  return as_list(levels);
}

void add_class_keys(Metadata& metadata, const Items& classes) {
  metadata.push_back({std::string(envi::kFileTypeKey), "ENVI Classification"});
  metadata.push_back({"classes", std::to_string(classes.size())});
  metadata.push_back({kClassNamesKey, list_of_names(classes)});
  metadata.push_back({kClassLookupKey, class_colours(classes.size())});
}

void add_band_keys(Metadata& metadata, const Pipeline& pipeline) {
  const SpectralBands& bands = pipeline.result;
  if (!bands.names.empty()) metadata.push_back({kBandNamesKey, list_of_names(bands.names)});
  Items widths;
  for (const double width : bands.fwhm) widths.push_back(envi::format_number(width, 0));
  if (!widths.empty()) metadata.push_back({"fwhm", as_list(widths)});
}

}  // namespace

SpectralBands selected_bands_of(const ImageDescription& source, const Selection& selection) {
  const auto part =
      describe_part(source, selection, selection.geometry_in(source.geometry()), true);
  SpectralBands bands{selection.bands.size(), part->wavelengths()};
  if (const std::string* names = part->find(kBandNamesKey)) bands.names = phrases_in(*names);
  if (bands.names.size() != bands.count) bands.names.clear();
  return bands;
}

double reflectance_unit_of(const ImageDescription& source) {
  const std::string* stated = source.find(kReflectanceKey);
  const double unit =
      stated == nullptr ? 1 : envi::parse_number(envi::bare_value(*stated)).value_or(1);
  return unit > 0 ? unit : 1;
}

std::shared_ptr<const ImageDescription> describe_after_steps(const ImageDescription& selected,
                                                             const Pipeline& pipeline,
                                                             const Geometry& geometry) {
  Metadata metadata = selected.metadata();
  std::erase_if(metadata, [&](const MetadataEntry& entry) {
    return is_class_key(entry.key) || (!pipeline.keeps_bands && is_band_key(entry.key));
  });
  if (!pipeline.keeps_bands) add_band_keys(metadata, pipeline);
  if (pipeline.gives_classes()) add_class_keys(metadata, pipeline.classes);
  return std::make_shared<ImageDescription>(
      geometry, pipeline.keeps_bands ? selected.wavelengths() : pipeline.result.wavelengths,
      std::move(metadata), selected.comments());
}

std::shared_ptr<const ImageDescription> without_classes(
    std::shared_ptr<const ImageDescription> result) {
  if (result->find(kClassNamesKey) == nullptr && result->find(kClassLookupKey) == nullptr)
    return result;
  Metadata metadata = result->metadata();
  std::erase_if(metadata, [](const MetadataEntry& entry) { return is_class_key(entry.key); });
  return std::make_shared<ImageDescription>(result->geometry(), result->wavelengths(),
                                            std::move(metadata), result->comments());
}

void require_same_classes(const ImageDescription& result, const ImageDescription& target) {
  const std::string* own = result.find(kClassNamesKey);
  const std::string* stated = target.find(kClassNamesKey);
  if (own == nullptr || stated == nullptr || phrases_in(*own) == phrases_in(*stated)) return;
  fail(CUVIS_CUDA_ERROR_ARGUMENT,
       "the class names differ: the result has {}, and the target has {}; make the target from the "
       "result's description",
       envi::excerpt(*own), envi::excerpt(*stated));
}

}  // namespace cuvis_cuda::impl
