#include "geometry/keys/wavelengths.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "base/error.hpp"
#include "base/log.hpp"
#include "geometry/keys/file_type.hpp"
#include "geometry/keys/values.hpp"

namespace cuvis_cuda::impl::envi {
namespace {

constexpr std::string_view kListKey = "wavelength";
constexpr std::string_view kUnitKey = "wavelength units";

// A unit of length, and the ways in which headers spell it.
struct Unit {
  std::string_view name;  // as ENVI spells it
  int power_of_ten;       // the unit is 10^this nanometres
  std::array<std::string_view, 8> spellings;
};
// Micro is the micro sign or mu in UTF-8, or the micro sign in Latin-1.
constexpr std::array<Unit, 6> kUnits{{
    {"Nanometers", 0, {"nm", "nanometer", "nanometre"}},
    {"Micrometers", 3, {"um", "micrometer", "micrometre", "micron", "\u00B5m", "\u03BCm", "\xB5m"}},
    {"Millimeters", 6, {"mm", "millimeter", "millimetre"}},
    {"Centimeters", 7, {"cm", "centimeter", "centimetre"}},
    {"Meters", 9, {"m", "meter", "metre"}},
    {"Angstroms", -1, {"angstrom", "\u00C5", "\u212B", "\xC5"}},
}};
constexpr const Unit* kNanometres = kUnits.data();
constexpr const Unit* kMicrometres = &kUnits[1];

const Unit* unit_spelled(std::string_view name) {
  std::string word = ascii_lowercase(bare_value(name));
  if (word.size() > 3 && word.ends_with('s')) word.pop_back();
  if (word.empty()) return nullptr;
  const auto* unit = std::ranges::find_if(kUnits, [&](const Unit& known) {
    return std::ranges::find(known.spellings, word) != known.spellings.end();
  });
  return unit == kUnits.end() ? nullptr : unit;
}

// Returns null unless the name is a unit of length. It may give the unit twice, as in "Nanometers
// (nm)".
const Unit* unit_named(std::string_view name) {
  name = bare_value(name);
  const size_t opening = name.find_first_of("([");
  if (opening == std::string_view::npos) return unit_spelled(name);
  const Unit* unit = unit_spelled(name.substr(0, opening));
  name.remove_prefix(opening + 1);
  if (name.ends_with(')')) name.remove_suffix(1);
  return unit_spelled(name) == unit ? unit : nullptr;
}

bool names_no_unit(std::string_view name) {
  const std::string word = ascii_lowercase(bare_value(name));
  return word.empty() || word == "unknown" || word == "<unspecified>" || word == "none";
}

std::string_view value_of(const Metadata& metadata, std::string_view key) {
  const auto entry = std::ranges::find(metadata, key, &MetadataEntry::key);
  return entry == metadata.end() ? std::string_view() : entry->value;
}

void remove(Metadata& metadata, std::string_view key) {
  std::erase_if(metadata, [&](const auto& entry) { return entry.key == key; });
}

// A number and the unit that follows it, if any: "400", "400 nm", "0.4um".
struct Length {
  std::string_view number;
  const Unit* unit = nullptr;
};

Length split_length(std::string_view spelled) {
  size_t digits = spelled.size();
  const auto ends_a_number = [](char last) { return (last >= '0' && last <= '9') || last == '.'; };
  while (digits > 0 && !ends_a_number(spelled[digits - 1])) --digits;
  const Unit* unit = digits < spelled.size() ? unit_named(spelled.substr(digits)) : nullptr;
  return {unit != nullptr ? trimmed(spelled.substr(0, digits)) : spelled, unit};
}

// A parsed list of lengths. `count` includes all of them, but at most one per band is stored.
struct Lengths {
  std::vector<Length> kept;
  uint64_t count = 0;
};

Lengths lengths_in_list(std::string_view list, uint64_t bands) {
  Lengths lengths;
  for (auto word = take_word(list); !word.empty(); word = take_word(list)) {
    const Length length = split_length(word);
    if (length.number.empty() && lengths.count > 0) {
      lengths.kept.back().unit = length.unit;
    } else if (++lengths.count <= bands) {
      lengths.kept.push_back(length);
    }
  }
  return lengths;
}

// Reads wavelengths from band names, which GDAL writes as "376.44 Nanometers" or "Band 1 (376.44
// Nanometers)". The result is empty if any name has another form.
Lengths lengths_in_names(std::string_view names, uint64_t bands) {
  Lengths lengths;
  while (!names.empty()) {
    const size_t comma = std::min(names.find(','), names.size());
    std::string_view name = bare_value(names.substr(0, comma));
    names.remove_prefix(std::min(comma + 1, names.size()));
    if (name.empty()) continue;
    if (name.ends_with(')')) {
      name.remove_suffix(1);
      name.remove_prefix(name.rfind('(') + 1);
    }
    const Length length = split_length(name);
    // Bands named "10 m" or "5 cm" are heights or depths.
    const bool optical = length.unit == kNanometres || length.unit == kMicrometres;
    if (!optical || !parse_number(length.number)) return {};
    if (++lengths.count <= bands) lengths.kept.push_back(length);
  }
  return lengths;
}

const Unit* implied_unit(const std::vector<Length>& lengths) {
  if (lengths.front().unit != nullptr) return lengths.front().unit;
  if (lengths.back().unit != nullptr) return lengths.back().unit;
  const auto is_small = [](const Length& length) { return parse_number(length.number) < 100.0; };
  return std::ranges::all_of(lengths, is_small) ? kMicrometres : kNanometres;
}

// Cubert's export labels nanometres as "um", and writes 0 for a band without a wavelength. Light of
// 100 micrometres or more is almost never imaged, so such numbers are taken as nanometres despite
// the unit.
bool look_like_nanometres(const std::vector<double>& nanometres_if_micrometres) {
  const auto& values = nanometres_if_micrometres;
  const auto fits = [](double value) { return value >= 100'000 && value < 20'000'000; };
  return std::ranges::any_of(values, fits) &&
         std::ranges::all_of(values, [&](double value) { return value == 0 || fits(value); });
}

// Naming the unit twice turns that guess off.
constexpr std::string_view kCertainMicrometres = "Micrometers (um)";
bool is_certain(std::string_view unit_name) {
  return bare_value(unit_name).find_first_of("([") != std::string_view::npos;
}

Wavelengths unusable(const std::string& reason) {
  return {.warning = reason + "; the cube has no wavelengths"};
}

std::string format_list(const std::vector<double>& nanometres, const Unit& unit) {
  constexpr size_t kPerLine = 8;
  std::string list = "{";
  for (size_t index = 0; index < nanometres.size(); ++index) {
    list += index % kPerLine == 0 ? "\n " : " ";
    list += format_number(nanometres[index], unit.power_of_ten);
    list += index + 1 < nanometres.size() ? ',' : '}';
  }
  return list;
}

}  // namespace

Wavelengths take_wavelengths(Metadata& metadata, uint64_t bands) {
  if (is_spectral_library(metadata, bands)) return {};
  Lengths lengths = lengths_in_list(value_of(metadata, kListKey), bands);
  if (lengths.count == 0) lengths = lengths_in_names(value_of(metadata, "band names"), bands);
  if (lengths.count == 0) return {};

  const std::string_view unit_name = value_of(metadata, kUnitKey);
  const Unit* stated = unit_named(unit_name);
  if (stated == nullptr && !names_no_unit(unit_name)) {
    return unusable(format_text("the wavelength unit {} is not a length", excerpt(unit_name)));
  }
  if (lengths.count != bands) {
    return unusable(format_text("there are {} wavelengths for {} bands", lengths.count, bands));
  }
  const Unit* unit = stated != nullptr ? stated : implied_unit(lengths.kept);
  Wavelengths wavelengths;
  wavelengths.nanometres.reserve(bands);
  for (const auto& [number, own_unit] : lengths.kept) {
    const auto value = parse_number(number, (own_unit != nullptr ? own_unit : unit)->power_of_ten);
    if (!value) return unusable(format_text("the wavelength {} is not a number", excerpt(number)));
    wavelengths.nanometres.push_back(*value);
  }

  const auto is_in_micrometres = [](const Length& length) {
    return length.unit == nullptr || length.unit == kMicrometres;
  };
  if (unit == kMicrometres && !is_certain(unit_name) &&
      std::ranges::all_of(lengths.kept, is_in_micrometres) &&
      look_like_nanometres(wavelengths.nanometres)) {
    unit = kNanometres;
    std::ranges::transform(lengths.kept, wavelengths.nanometres.begin(), [](const Length& length) {
      return parse_number(length.number).value_or(0);
    });
    const auto [least, most] = std::ranges::minmax(wavelengths.nanometres);
    wavelengths.warning = format_text(
        "the wavelengths {} to {} are said to be micrometres, and are read as nanometres; if "
        "micrometres are meant, write \"{} = {}\"",
        least, most, kUnitKey, kCertainMicrometres);
  }

  remove(metadata, kListKey);
  if (stated == nullptr || unit == kNanometres) remove(metadata, kUnitKey);
  if (stated == nullptr && unit != kNanometres) {
    metadata.push_back({std::string(kUnitKey), std::string(unit->name)});
  }
  return wavelengths;
}

void adopt_wavelength_key(Metadata& metadata, std::vector<double>& nanometres, uint64_t bands) {
  if (std::ranges::count(metadata, kListKey, &MetadataEntry::key) == 0 ||
      is_spectral_library(metadata, bands)) {
    return;
  }
  Wavelengths listed = take_wavelengths(metadata, bands);
  if (!nanometres.empty()) remove(metadata, kListKey);
  if (listed.nanometres.empty()) return;
  if (!listed.warning.empty()) log_warning("in the metadata, " + listed.warning);
  if (nanometres.empty()) {
    nanometres = std::move(listed.nanometres);
    return;
  }
  // The two may have been rounded differently.
  const auto is_same = [](double one, double other) { return std::abs(one - other) < 0.01; };
  const auto [given, other] = std::ranges::mismatch(nanometres, listed.nanometres, is_same);
  if (given == nanometres.end()) return;
  log_warning(
      format_text("band {} is given {} nm, so the {} nm of the metadata key \"{}\" are passed over",
                  given - nanometres.begin(), *given, *other, kListKey));
}

void put_wavelengths(Metadata& metadata, const std::vector<double>& nanometres, uint64_t bands) {
  if (std::ranges::find(metadata, kListKey, &MetadataEntry::key) != metadata.end()) {
    Metadata as_loaded = metadata;
    if (!nanometres.empty() || !take_wavelengths(as_loaded, bands).nanometres.empty()) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT,
           "the metadata key \"{}\" cannot be saved: it would be read as the image's wavelengths; "
           "give those in the description alone",
           kListKey);
    }
  }
  if (nanometres.empty()) return;
  if (is_spectral_library(metadata, bands)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "a spectral library cannot be saved with a wavelength for its band; give those of its "
         "samples as the metadata key \"{}\"",
         kListKey);
  }

  const std::string_view unit_name = value_of(metadata, kUnitKey);
  const Unit* unit = unit_named(unit_name);
  if (unit == nullptr) {
    if (!names_no_unit(unit_name)) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT,
           "the metadata key \"{}\" cannot be saved: the image has wavelengths, and {} is not a "
           "length",
           kUnitKey, excerpt(unit_name));
    }
    unit = kNanometres;
    remove(metadata, kUnitKey);
    metadata.insert(metadata.begin(), {std::string(kUnitKey), std::string(unit->name)});
  }
  if (unit == kMicrometres && look_like_nanometres(nanometres) && !is_certain(unit_name)) {
    std::ranges::find(metadata, kUnitKey, &MetadataEntry::key)->value = kCertainMicrometres;
  }
  metadata.insert(metadata.begin(), {std::string(kListKey), format_list(nanometres, *unit)});
}

}  // namespace cuvis_cuda::impl::envi
