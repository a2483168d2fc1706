#include "image/header_keys.hpp"

#include <algorithm>
#include <array>

#include "geometry/keys/file_type.hpp"
#include "geometry/keys/lists.hpp"
#include "geometry/keys/values.hpp"
#include "image/georeferencing.hpp"

namespace cuvis_cuda::impl {
namespace {

// The crop and bands that are taken from an image, as the rules below need them.
struct Part {
  const Geometry& whole;
  const Selection& selection;
  bool keeps_bands;
  bool is_spectral_library;
};

// Each of the following rules returns a key's value for the part, or nullopt to drop the key.
KeyValue unchanged(const std::string& value, const Part& /*part*/) { return value; }

template <Items (*kSplit)(std::string_view)>
KeyValue by_band(const std::string& value, const Part& part) {
  if (part.keeps_bands) return value;
  const Items items = kSplit(value);
  if (items.size() != part.whole.bands) return std::nullopt;
  Items chosen;
  for (const uint32_t band : part.selection.bands) chosen.push_back(items[band]);
  return as_list(chosen);
}

KeyValue sublist_of(const Items& items, uint64_t size, uint64_t first, uint64_t count) {
  if (items.size() != size) return std::nullopt;
  const auto begin = items.begin() + static_cast<ptrdiff_t>(first);
  return as_list({begin, begin + static_cast<ptrdiff_t>(count)});
}

KeyValue by_line(const std::string& value, const Part& part) {
  const Crop& crop = part.selection.crop;
  if (crop.height == part.whole.height) return value;
  return sublist_of(phrases_in(value), part.whole.height, crop.y, crop.height);
}

// A spectral library has a spectrum in each line, so its wavelengths run along the columns.
KeyValue by_wavelength(const std::string& value, const Part& part) {
  if (!part.is_spectral_library) return by_band<words_in>(value, part);
  const Crop& crop = part.selection.crop;
  if (crop.width == part.whole.width) return value;
  return sublist_of(words_in(value), part.whole.width, crop.x, crop.width);
}

// A header counts bands from 1.
KeyValue renumber_bands(const std::string& value, const Part& part) {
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
KeyValue add_crop_start(const std::string& value, const Part& part) {
  const uint64_t start = part.selection.crop.*kStart;
  std::string moved = value;
  return start == 0 || add_to(moved, static_cast<double>(start)) ? KeyValue(moved) : std::nullopt;
}

template <KeyValue (*kMove)(std::string_view, double, double)>
KeyValue move_origin(const std::string& value, const Part& part) {
  const Crop& crop = part.selection.crop;
  if (crop.x == 0 && crop.y == 0) return value;
  return kMove(value, static_cast<double>(crop.x), static_cast<double>(crop.y));
}

// What a key describes, which decides when it stays valid.
enum class Scope : uint8_t {
  kScene,   // this one capture
  kPlace,   // this one capture's georeferencing
  kSensor,  // every capture of the sensor
  kValues,  // as kSensor, but only while the values stay as they are
  kUnit,    // as kValues, and it gives their scale or unit
};

// How one header key is updated for a crop or a choice of bands.
struct KeyRule {
  std::string_view key;
  Scope scope = Scope::kScene;
  KeyValue (*update)(const std::string& value, const Part& part) = unchanged;
};

// A key that is not listed describes the scene and is kept, as `pixel size` and `acquisition time`
// are.
// clang-format off
constexpr auto kKeyRules = std::to_array<KeyRule>({
    {"wavelength",                     Scope::kSensor, by_wavelength},
    {"fwhm",                           Scope::kSensor, by_wavelength},
    {"bbl",                            Scope::kSensor, by_wavelength},
    {"band names",                     Scope::kSensor, by_band<phrases_in>},
    {"solar irradiance",               Scope::kSensor, by_band<words_in>},
    {"default bands",                  Scope::kSensor, renumber_bands},
    {"wavelength units",               Scope::kSensor, unchanged},
    {"sensor type",                    Scope::kSensor, unchanged},
    {"file type",                      Scope::kSensor, unchanged},
    {"data gain values",               Scope::kUnit,   by_band<words_in>},
    {"data offset values",             Scope::kUnit,   by_band<words_in>},
    {"data reflectance gain values",   Scope::kUnit,   by_band<words_in>},
    {"data reflectance offset values", Scope::kUnit,   by_band<words_in>},
    {kReflectanceKey,                  Scope::kUnit,   unchanged},
    {kNoDataKey,                       Scope::kValues, unchanged},
    {"default stretch",                Scope::kValues, unchanged},
    {"z plot range",                   Scope::kValues, unchanged},
    {"spectra names",                  Scope::kScene,  by_line},
    {"x start",                        Scope::kScene,  add_crop_start<&Crop::x>},
    {"y start",                        Scope::kScene,  add_crop_start<&Crop::y>},
    {"map info",                       Scope::kPlace,  move_origin<map_info_from>},
    {"geo points",                     Scope::kPlace,  move_origin<geo_points_from>},
    {kTiePointsKey,                    Scope::kPlace,  move_origin<geo_points_from>},
    {"rpc info",                       Scope::kPlace,  move_origin<rpc_info_from>},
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
                                                      const Metadata& overrides) {
  std::vector<double> wavelengths;
  if (!whole.wavelengths().empty()) {
    for (const uint32_t band : selection.bands) wavelengths.push_back(whole.wavelengths()[band]);
  }
  const Part part{whole.geometry(), selection, selection.has_all_bands_of(whole.geometry()),
                  envi::is_spectral_library(whole.metadata(), whole.geometry().bands)};
  Metadata metadata;
  for (const auto& [key, value] : whole.metadata()) {
    const KeyRule rule = rule_for(key);
    const bool is_of_values = rule.scope == Scope::kValues || rule.scope == Scope::kUnit;
    if (is_of_values && !keeps_values) continue;
    if (std::ranges::find(overrides, key, &MetadataEntry::key) != overrides.end()) continue;
    if (KeyValue updated = rule.update(value, part)) metadata.push_back({key, std::move(*updated)});
  }
  metadata.insert(metadata.end(), overrides.begin(), overrides.end());
  return std::make_shared<ImageDescription>(geometry, std::move(wavelengths), std::move(metadata),
                                            whole.comments());
}

Metadata sensor_keys_of(const ImageDescription& image) {
  Metadata metadata;
  for (const MetadataEntry& entry : image.metadata()) {
    const Scope scope = rule_for(entry.key).scope;
    if (scope != Scope::kScene && scope != Scope::kPlace) metadata.push_back(entry);
  }
  return metadata;
}

bool is_unit_key(std::string_view key) { return rule_for(key).scope == Scope::kUnit; }

bool is_band_key(std::string_view key) {
  const KeyRule rule = rule_for(key);
  return key == "wavelength units" || (rule.scope == Scope::kSensor && rule.update != unchanged);
}

bool is_georeferencing_key(std::string_view key) { return rule_for(key).scope == Scope::kPlace; }

}  // namespace cuvis_cuda::impl
