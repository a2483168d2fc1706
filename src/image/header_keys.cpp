#include "image/header_keys.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "geometry/keys/file_type.hpp"
#include "geometry/keys/lists.hpp"
#include "geometry/keys/values.hpp"
#include "image/georeferencing.hpp"

namespace cuvis_cuda::impl {
namespace {

// What is kept of an image.
struct Part {
  const Geometry& whole;
  const Selection& selection;
  bool keeps_bands;
  bool is_spectral_library;
};

KeyValue stays(const std::string& value, const Part& /*part*/) { return value; }

template <Items (*kSplit)(std::string_view)>
KeyValue by_band(const std::string& value, const Part& part) {
  if (part.keeps_bands) return value;
  const Items items = kSplit(value);
  if (items.size() != part.whole.bands) return std::nullopt;
  Items chosen;
  for (const uint32_t band : part.selection.bands) chosen.push_back(items[band]);
  return as_list(chosen);
}

KeyValue stretch_of(const Items& items, uint64_t size, uint64_t first, uint64_t count) {
  if (items.size() != size) return std::nullopt;
  const auto begin = items.begin() + static_cast<ptrdiff_t>(first);
  return as_list({begin, begin + static_cast<ptrdiff_t>(count)});
}

KeyValue by_line(const std::string& value, const Part& part) {
  const Crop& crop = part.selection.crop;
  if (crop.height == part.whole.height) return value;
  return stretch_of(phrases_in(value), part.whole.height, crop.y, crop.height);
}

// A spectral library has a spectrum in each line, so its wavelengths run along the columns.
KeyValue by_wavelength(const std::string& value, const Part& part) {
  if (!part.is_spectral_library) return by_band<words_in>(value, part);
  const Crop& crop = part.selection.crop;
  if (crop.width == part.whole.width) return value;
  return stretch_of(words_in(value), part.whole.width, crop.x, crop.width);
}

// A header counts bands from 1.
KeyValue band_numbers(const std::string& value, const Part& part) {
  if (part.keeps_bands) return value;
  const std::vector<uint32_t>& bands = part.selection.bands;
  Items numbers = words_in(value);
  if (numbers.size() > 3) return std::nullopt;
  for (std::string& word : numbers) {
    const auto number = envi::parse_number(word);
    const auto found =
        std::ranges::find_if(bands, [&](uint32_t band) { return number == band + 1; });
    if (found == bands.end()) return std::nullopt;
    word = std::to_string(found - bands.begin() + 1);
  }
  return as_list(numbers);
}

template <uint64_t Crop::* kStart>
KeyValue counts_from(const std::string& value, const Part& part) {
  const uint64_t start = part.selection.crop.*kStart;
  std::string moved = value;
  return start == 0 || add_to(moved, static_cast<double>(start)) ? KeyValue(moved) : std::nullopt;
}

template <KeyValue (*kMove)(std::string_view, double, double)>
KeyValue by_corner(const std::string& value, const Part& part) {
  const Crop& crop = part.selection.crop;
  if (crop.x == 0 && crop.y == 0) return value;
  return kMove(value, static_cast<double>(crop.x), static_cast<double>(crop.y));
}

// What a key tells of.
enum class Subject : uint8_t {
  kScene,   // this one capture
  kPlace,   // where on the ground this one capture lies
  kSensor,  // every capture of the sensor
  kValues,  // as kSensor, but only while the values stay as they are
  kUnit,    // as kValues, and it says what a value is worth
};

struct KeyRule {
  std::string_view key;
  Subject subject = Subject::kScene;
  KeyValue (*follow)(const std::string& value, const Part& part) = stays;
};

// Any other key tells of the scene and stays, as `pixel size` and `acquisition time` do.
// clang-format off
constexpr auto kKeyRules = std::to_array<KeyRule>({
    {"wavelength",                     Subject::kSensor, by_wavelength},
    {"fwhm",                           Subject::kSensor, by_wavelength},
    {"bbl",                            Subject::kSensor, by_wavelength},
    {"band names",                     Subject::kSensor, by_band<phrases_in>},
    {"solar irradiance",               Subject::kSensor, by_band<words_in>},
    {"default bands",                  Subject::kSensor, band_numbers},
    {"wavelength units",               Subject::kSensor, stays},
    {"sensor type",                    Subject::kSensor, stays},
    {"file type",                      Subject::kSensor, stays},
    {"data gain values",               Subject::kUnit,   by_band<words_in>},
    {"data offset values",             Subject::kUnit,   by_band<words_in>},
    {"data reflectance gain values",   Subject::kUnit,   by_band<words_in>},
    {"data reflectance offset values", Subject::kUnit,   by_band<words_in>},
    {kReflectanceKey,                  Subject::kUnit,   stays},
    {kNoDataKey,                       Subject::kValues, stays},
    {"default stretch",                Subject::kValues, stays},
    {"z plot range",                   Subject::kValues, stays},
    {"spectra names",                  Subject::kScene,  by_line},
    {"x start",                        Subject::kScene,  counts_from<&Crop::x>},
    {"y start",                        Subject::kScene,  counts_from<&Crop::y>},
    {"map info",                       Subject::kPlace,  by_corner<map_info_from>},
    {"geo points",                     Subject::kPlace,  by_corner<geo_points_from>},
    {"rpc info",                       Subject::kPlace,  by_corner<rpc_info_from>},
});
// clang-format on

KeyRule rule_for(std::string_view key) {
  const auto* const found = std::ranges::find(kKeyRules, key, &KeyRule::key);
  return found == kKeyRules.end() ? KeyRule{} : *found;
}

}  // namespace

std::shared_ptr<const ImageDescription> describe_part(const ImageDescription& whole,
                                                      const Selection& selection,
                                                      const Geometry& geometry, bool keeps_values,
                                                      const Metadata& stated) {
  std::vector<double> wavelengths;
  if (!whole.wavelengths().empty()) {
    for (const uint32_t band : selection.bands) wavelengths.push_back(whole.wavelengths()[band]);
  }
  const Part part{whole.geometry(), selection, selection.has_all_bands_of(whole.geometry()),
                  envi::is_spectral_library(whole.metadata(), whole.geometry().bands)};
  Metadata metadata;
  for (const auto& [key, value] : whole.metadata()) {
    const KeyRule rule = rule_for(key);
    const bool is_of_values = rule.subject == Subject::kValues || rule.subject == Subject::kUnit;
    if (is_of_values && !keeps_values) continue;
    if (std::ranges::find(stated, key, &MetadataEntry::key) != stated.end()) continue;
    if (KeyValue followed = rule.follow(value, part))
      metadata.push_back({key, std::move(*followed)});
  }
  metadata.insert(metadata.end(), stated.begin(), stated.end());
  return std::make_shared<ImageDescription>(geometry, std::move(wavelengths), std::move(metadata),
                                            whole.comments());
}

Metadata sensor_keys_of(const ImageDescription& image) {
  Metadata metadata;
  for (const MetadataEntry& entry : image.metadata()) {
    const Subject subject = rule_for(entry.key).subject;
    if (subject != Subject::kScene && subject != Subject::kPlace) metadata.push_back(entry);
  }
  return metadata;
}

bool states_unit(std::string_view key) { return rule_for(key).subject == Subject::kUnit; }

bool states_place(std::string_view key) { return rule_for(key).subject == Subject::kPlace; }

}  // namespace cuvis_cuda::impl
