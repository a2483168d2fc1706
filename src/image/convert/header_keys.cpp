#include "image/convert/header_keys.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "base/text.hpp"
#include "image/envi/values.hpp"

namespace cuvis_cuda::impl {
namespace {

using namespace std::string_view_literals;
using Items = std::vector<std::string>;

constexpr std::array kByBand{"band names"sv,
                             "bbl"sv,
                             "data gain values"sv,
                             "data offset values"sv,
                             "data reflectance gain values"sv,
                             "data reflectance offset values"sv,
                             "fwhm"sv,
                             "solar irradiance"sv,
                             "wavelength"sv};
constexpr std::array kOfValues{"data gain values"sv,
                               "data ignore value"sv,
                               "data offset values"sv,
                               "data reflectance gain values"sv,
                               "data reflectance offset values"sv,
                               "default stretch"sv,
                               "reflectance scale factor"sv,
                               "z plot range"sv};
constexpr std::array kOfPositions{"geo points"sv, "rpc info"sv};

bool is_among(std::string_view key, const auto& keys) {
  return std::ranges::find(keys, key) != keys.end();
}

// Band names may hold spaces, so only commas set these apart.
Items phrases_in(std::string_view list) {
  Items items;
  list = envi::trimmed(list);
  if (list.starts_with('{')) list = list.substr(1, list.rfind('}') - 1);
  for (list = envi::trimmed(list); !list.empty(); list = envi::trimmed(list)) {
    const size_t end = std::min(list.find(','), list.size());
    items.emplace_back(envi::trimmed(list.substr(0, end)));
    list.remove_prefix(std::min(end + 1, list.size()));
  }
  return items;
}

Items words_in(std::string_view list) {
  Items items;
  for (auto word = envi::take_word(list); !word.empty(); word = envi::take_word(list))
    items.emplace_back(word);
  return items;
}

std::string as_list(const Items& items) {
  std::string list = "{";
  for (const std::string& item : items) list += (&item == items.data() ? "" : ", ") + item;
  return list + "}";
}

using Value = std::optional<std::string>;

Value picked(const Items& items, uint64_t channels, const std::vector<uint32_t>& bands) {
  if (items.size() != channels) return std::nullopt;
  Items chosen;
  for (const uint32_t band : bands) chosen.push_back(items[band]);
  return as_list(chosen);
}

// A header counts bands from 1.
Value renumbered(Items numbers, const std::vector<uint32_t>& bands) {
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

Value moved(std::string_view word, double distance) {
  const auto number = envi::parse_number(envi::bare(word));
  return number ? Value(text("{}", *number + distance)) : std::nullopt;
}

// Its second and third items are the pixel to which it ties a place.
Value moved_map(Items items, const Crop& crop) {
  if (items.size() < 3) return std::nullopt;
  const Value x = moved(items[1], -static_cast<double>(crop.x));
  const Value y = moved(items[2], -static_cast<double>(crop.y));
  if (!x || !y) return std::nullopt;
  items[1] = *x;
  items[2] = *y;
  return as_list(items);
}

Value after_picking(const MetadataEntry& entry, uint64_t channels,
                    const std::vector<uint32_t>& bands) {
  const auto& [key, value] = entry;
  if (key == "default bands") return renumbered(words_in(value), bands);
  if (key == "band names") return picked(phrases_in(value), channels, bands);
  return is_among(key, kByBand) ? picked(words_in(value), channels, bands) : value;
}

Value after_cropping(const std::string& key, const std::string& value, const Crop& crop) {
  if (key == "x start") return moved(value, static_cast<double>(crop.x));
  if (key == "y start") return moved(value, static_cast<double>(crop.y));
  if (key == "map info") return moved_map(phrases_in(value), crop);
  return is_among(key, kOfPositions) ? std::nullopt : Value(value);
}

}  // namespace

std::shared_ptr<const ImageDescription> describe_part(const ImageDescription& whole,
                                                      const Selection& selection,
                                                      const Geometry& geometry, bool keeps_values) {
  std::vector<double> wavelengths;
  if (!whole.wavelengths().empty()) {
    for (const uint32_t band : selection.bands) wavelengths.push_back(whole.wavelengths()[band]);
  }
  const bool keeps_bands = selection.has_all_bands_of(whole.geometry());
  const bool keeps_corner = selection.crop.x == 0 && selection.crop.y == 0;
  Metadata metadata;
  for (const MetadataEntry& entry : whole.metadata()) {
    if (!keeps_values && is_among(entry.key, kOfValues)) continue;
    Value value = keeps_bands ? entry.value
                              : after_picking(entry, whole.geometry().channels, selection.bands);
    if (value && !keeps_corner) value = after_cropping(entry.key, *value, selection.crop);
    if (value) metadata.push_back({entry.key, std::move(*value)});
  }
  return std::make_shared<ImageDescription>(geometry, std::move(wavelengths), std::move(metadata));
}

}  // namespace cuvis_cuda::impl
