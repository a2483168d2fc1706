#include "io/tiff/metadata/description.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/text.hpp"
#include "geometry/keys/file_type.hpp"
#include "geometry/keys/names.hpp"
#include "geometry/keys/values.hpp"
#include "geometry/keys/wavelengths.hpp"
#include "image/header_keys.hpp"
#include "image/no_data.hpp"
#include "io/tiff/metadata/band_keys.hpp"
#include "io/tiff/metadata/place_keys.hpp"

namespace cuvis_cuda::impl::tiff {
namespace {

constexpr std::string_view kWavelengthKey = "wavelength";

// Header keys, in which a later value replaces an earlier one.
class KeySet {
 public:
  const std::string* find(std::string_view key) const {
    const auto position = positions_.find(std::string(key));
    return position == positions_.end() ? nullptr : &keys_[position->second].value;
  }

  void set(std::string_view spelling, std::string value) {
    std::string key = canonical_key(spelling);
    if (key.empty() || (key == envi::kFileTypeKey && envi::names_other_format(value))) return;
    const auto [position, is_new] = positions_.try_emplace(key, keys_.size());
    if (is_new) keys_.push_back({std::move(key), ""});
    keys_[position->second].value = std::move(value);
  }

  void set_all(Metadata keys) {
    for (auto& [key, value] : keys) set(key, std::move(value));
  }

  Metadata take() && { return std::move(keys_); }

 private:
  Metadata keys_;
  std::unordered_map<std::string, size_t> positions_;
};

// Whether GDAL made the item up, or it would be false of a copy of the file.
bool is_about_file(std::string_view key) {
  return key == "area_or_point" || key == "ovr_resampling_alg" || key.starts_with("tifftag_") ||
         is_place_key(key);
}

// Gives any text a form that an ENVI header can hold: one line, or a list in braces.
MetadataEntry as_header_entry(const MetadataEntry& item) {
  std::string key = envi::normal_text(item.key);
  std::ranges::replace_if(
      key, [](char letter) { return std::string_view("=;#{}:").find(letter) != envi::kNotFound; },
      '_');
  std::string value(envi::trimmed(envi::normal_text(item.value)));
  const bool is_list = value.starts_with('{') && value.find_first_of("{}", 1) == value.size() - 1;
  if (!is_list) std::ranges::replace(value, '\n', ' ');
  if (!is_list && value.starts_with('{')) value = '"' + value + '"';
  key = canonical_key(envi::normal_key(key));
  return {key == "wavelengths" ? std::string(kWavelengthKey) : key, std::move(value)};
}

// The value of the tag GDAL_NODATA for a `data ignore value`; empty if no element can have it.
std::string no_data_tag_for(const Geometry& geometry, const std::string& value) {
  const auto rounded =
      first_no_data_of(ImageDescription(geometry, {}, {{std::string(kNoDataKey), value}}));
  return rounded ? format_text("{}", *rounded) : "";
}

// A save stores each header key as it is spelled, and again where other programs look for it. If
// one of those has changed it there since, the stored key is out of date.
void restore_saved_keys(const Geometry& geometry, const Annotations& file, Metadata saved,
                        KeySet& keys) {
  for (MetadataEntry& entry : saved) entry.key = canonical_key(entry.key);
  std::vector<std::string> lost;
  const bool has_same_place = place_of(saved, lost) == file.place;
  if (!has_same_place) keys.set_all(keys_of(file.place));
  for (auto& [key, value] : saved) {
    const std::string* now = keys.find(key);
    bool is_current = now == nullptr || *now == value || words_in(*now) == words_in(value) ||
                      keys_of(band_fields_of({{key, value}}, geometry.bands), geometry.bands) ==
                          Metadata{{key, *now}};
    if (is_place_key(key)) is_current = has_same_place;
    if (key == kNoDataKey)
      is_current = no_data_tag_for(geometry, value) == no_data_tag_for(geometry, file.no_data);
    if (is_current) keys.set(key, std::move(value));
  }
}

}  // namespace

std::shared_ptr<const ImageDescription> describe(const Geometry& geometry, Annotations annotations,
                                                 std::vector<std::string>& warnings) {
  GdalMetadata& gdal = annotations.gdal;
  KeySet keys;
  for (const MetadataEntry& item : gdal.items) {
    if (is_about_file(ascii_lowercase(item.key))) continue;
    auto [key, value] = as_header_entry(item);
    keys.set(key, std::move(value));
  }
  const Items numbers = are_wavelengths(gdal.bands[kBandName]) ? gdal.bands[kBandName] : Items{};
  keys.set_all(keys_of(std::move(gdal.bands), geometry.bands));
  if (!annotations.no_data.empty())
    keys.set(kNoDataKey, as_header_entry({"", annotations.no_data}).value);
  // A file that this library saved states any wavelengths outright.
  if (numbers.size() == geometry.bands && keys.find(kWavelengthKey) == nullptr &&
      std::ranges::count(gdal.envi_items, "band names", &MetadataEntry::key) == 0) {
    keys.set(kWavelengthKey, as_list(numbers));
  }

  const Metadata& header = annotations.header_keys;
  if (std::ranges::any_of(header, is_georeferencing_key, &MetadataEntry::key)) {
    annotations.place = {};
    std::erase_if(gdal.envi_items, [](const auto& item) { return is_place_key(item.key); });
  }
  restore_saved_keys(geometry, annotations, std::move(gdal.envi_items), keys);
  // The header's wavelengths are not in the unit that the file names.
  if (std::ranges::count(header, kWavelengthKey, &MetadataEntry::key) != 0)
    keys.set("wavelength units", "Unknown");
  keys.set_all(header);

  Metadata metadata = std::move(keys).take();
  envi::Wavelengths wavelengths = envi::take_wavelengths(metadata, geometry.bands);
  if (!wavelengths.warning.empty()) warnings.push_back(wavelengths.warning);
  return std::make_shared<const ImageDescription>(geometry, std::move(wavelengths.nanometres),
                                                  std::move(metadata), std::move(gdal.comments));
}

Annotations annotations_of(const ImageDescription& image, std::vector<std::string>& lost) {
  const Geometry& geometry = image.geometry();
  Metadata keys = image.metadata();
  envi::put_wavelengths(keys, image.wavelengths(), geometry.bands);
  const std::string* no_data = image.find(kNoDataKey);
  return {.gdal = {.envi_items = image.metadata(),
                   .comments = image.comments(),
                   .bands = band_fields_of(keys, geometry.bands)},
          .no_data = no_data == nullptr ? "" : no_data_tag_for(geometry, *no_data),
          .place = place_of(keys, lost)};
}

}  // namespace cuvis_cuda::impl::tiff
