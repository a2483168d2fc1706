#include "io/tiff/metadata/band_keys.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "geometry/keys/values.hpp"

namespace cuvis_cuda::impl::tiff {
namespace {

constexpr std::string_view kWavelengthUnitKey = "wavelength units";

// A header key that lists a field. A band without the field has `if_missing`; if that is null, the
// key needs all bands.
struct ListKey {
  std::string_view key;
  BandField field;
  const char* if_missing = nullptr;
};
constexpr auto kListKeys = std::to_array<ListKey>({{"band names", kBandName},
                                                   {"wavelength", kWavelength},
                                                   {"fwhm", kFwhm},
                                                   {"bbl", kIsGoodBand, "1"},
                                                   {"data gain values", kScale, "1"},
                                                   {"data offset values", kOffset, "0"}});

// As GDAL describes a band that has a wavelength and no name.
Items wavelengths_as_names(const BandFields& fields) {
  Items names = fields[kWavelength];
  const Items& units = fields[kWavelengthUnit];
  for (size_t band = 0; band < std::min(names.size(), units.size()); ++band)
    names[band].append(" ").append(units[band]);
  return names;
}

// A list cannot hold its own punctuation.
std::string as_list_item(std::string text) {
  for (char& letter : text) {
    if (letter == ',' || letter == '\n' || letter == '\r') letter = ' ';
    if (letter == '{') letter = '(';
    if (letter == '}') letter = ')';
  }
  const std::string_view inner = envi::trimmed(text);
  return inner.size() == text.size() ? std::move(text) : std::string(inner);
}

bool names_repeat_wavelengths(const BandFields& fields) {
  const Items& names = fields[kBandName];
  const Items& numbers = fields[kWavelength];
  const Items& units = fields[kWavelengthUnit];
  if (numbers.size() != names.size() || units.size() != names.size()) return false;
  for (size_t band = 0; band < names.size(); ++band) {
    const std::string& name = names[band];
    if (name.size() != numbers[band].size() + 1 + units[band].size() ||
        !name.starts_with(numbers[band]) || !name.ends_with(units[band])) {
      return false;
    }
  }
  return true;
}

void complete_band_names(BandFields& fields, uint64_t bands) {
  Items& names = fields[kBandName];
  if (names_repeat_wavelengths(fields) || std::ranges::all_of(names, &std::string::empty)) {
    names.clear();
    return;
  }
  names.resize(bands);
  for (size_t band = 0; std::string & name : names) {
    name = as_list_item(std::move(name));
    if (++band; name.empty()) name = format_text("Band {}", band);
  }
}

// GDAL rounds its items in micrometres, so they are the second choice.
void complete_wavelengths(BandFields& fields) {
  Items& units = fields[kWavelengthUnit];
  if (fields[kWavelength].empty() && !fields[kWavelengthInMicrometres].empty()) {
    fields[kWavelength] = std::move(fields[kWavelengthInMicrometres]);
    fields[kFwhm] = std::move(fields[kFwhmInMicrometres]);
    units = {"Micrometers"};
  }
  if (std::ranges::adjacent_find(units, std::not_equal_to()) == units.end()) return;
  // Bands from several files may differ in their units, and each number then gets its own.
  fields[kWavelength] = wavelengths_as_names(fields);
  fields[kFwhm].clear();
  units.clear();
}

}  // namespace

Metadata keys_of(BandFields fields, uint64_t bands) {
  complete_band_names(fields, bands);
  complete_wavelengths(fields);
  Metadata keys;
  for (const auto& [key, field, if_missing] : kListKeys) {
    Items& items = fields[field];
    if (items.empty()) continue;
    if (if_missing != nullptr) items.resize(bands);
    for (std::string& item : items) {
      item = as_list_item(std::move(item));
      if (item.empty() && if_missing != nullptr) item = if_missing;
    }
    keys.push_back({std::string(key), as_list(items)});
  }
  if (!fields[kWavelengthUnit].empty())
    keys.push_back({std::string(kWavelengthUnitKey), as_list_item(fields[kWavelengthUnit][0])});
  return keys;
}

BandFields band_fields_of(const Metadata& keys, uint64_t bands) {
  BandFields fields;
  for (const auto& [key, value] : keys) {
    if (key == kWavelengthUnitKey)
      fields[kWavelengthUnit].assign(bands, std::string(envi::bare_value(value)));
    const auto* list = std::ranges::find(kListKeys, key, &ListKey::key);
    if (list == kListKeys.end()) continue;
    Items items = list->field == kBandName ? phrases_in(value) : words_in(value);
    if (items.size() == bands) fields[list->field] = std::move(items);
  }
  if (fields[kWavelength].empty()) fields[kWavelengthUnit].clear();
  if (fields[kBandName].empty()) fields[kBandName] = wavelengths_as_names(fields);
  return fields;
}

bool are_wavelengths(const Items& band_names) {
  bool can_be_nanometres = true;
  bool can_be_micrometres = true;
  bool has_fraction = false;
  for (const std::string& name : band_names) {
    const double number = envi::parse_number(name).value_or(0);
    can_be_nanometres = can_be_nanometres && number >= 200 && number < 20'000;
    can_be_micrometres = can_be_micrometres && number >= 0.2 && number < 20;
    if (!can_be_nanometres && !can_be_micrometres) return false;
    has_fraction = has_fraction || number != std::floor(number);
  }
  return !band_names.empty() && (can_be_nanometres || (can_be_micrometres && has_fraction));
}

}  // namespace cuvis_cuda::impl::tiff
