#include "io/tiff/metadata/coordinate_system.hpp"

#include <algorithm>
#include <array>

#include "base/digits.hpp"
#include "base/text.hpp"
#include "geometry/keys/values.hpp"

namespace cuvis_cuda::impl::tiff {
namespace {

constexpr uint16_t kProjectedModel = 1;
constexpr uint16_t kGeographicModel = 2;
constexpr uint16_t kUserDefined = 32767;
constexpr uint16_t kMetre = 9001;
// ArcGIS and GDAL take a citation that starts so for the whole coordinate system.
constexpr std::string_view kWktCitation = "ESRI PE String = ";
constexpr std::string_view kGeographicName = "Geographic Lat/Lon";

// A datum, with the EPSG codes of its systems. That of a UTM zone is the zone plus a base.
struct Datum {
  std::string_view name;  // ENVI's
  std::array<std::string_view, 3> spellings;
  uint16_t geographic;
  uint16_t north_base;
  uint16_t south_base;
  int zones;
};
constexpr auto kDatums = std::to_array<Datum>(
    {{"WGS-84", {"wgs84", "wgs1984", "wgs84"}, 4326, 32600, 32700, 60},
     {"North America 1983", {"nad83", "nad1983", "northamerica1983"}, 4269, 26900, 0, 23},
     {"North America 1927", {"nad27", "nad1927", "northamerica1927"}, 4267, 26700, 0, 22}});

std::string letters_and_digits(std::string_view text) {
  std::string word = ascii_lowercase(text);
  std::erase_if(word, [](char letter) {
    return (letter < 'a' || letter > 'z') && (letter < '0' || letter > '9');
  });
  return word;
}

GeoKeys geographic_keys(uint16_t code) {
  return {{kModelType, kGeographicModel}, {kGeographicSystem, code}};
}

GeoKeys projected_keys(uint16_t code) {
  return {{kModelType, kProjectedModel}, {kProjectedSystem, code}};
}

std::optional<MapSystem> utm_system_of(const GeoKeys& keys, const Datum& datum) {
  // Without a code for the whole system, the projection's code gives the zone.
  const uint16_t code = code_of(keys, kProjectedSystem);
  const bool is_in_parts =
      (code == 0 || code == kUserDefined) && code_of(keys, kGeographicSystem) == datum.geographic;
  for (const auto& [base, projection_base, half] :
       {std::tuple(datum.north_base, 16000, "North"), {datum.south_base, 16100, "South"}}) {
    const int zone = is_in_parts ? code_of(keys, kProjection) - projection_base : code - base;
    if (base == 0 || zone < 1 || zone > datum.zones) continue;
    return MapSystem{"UTM", {std::to_string(zone), half, std::string(datum.name), "units=Meters"}};
  }
  return std::nullopt;
}

// The EPSG code that ends well-known text of version 1, or 0.
uint16_t authority_of(std::string_view wkt) {
  constexpr std::string_view kStart = R"(AUTHORITY["EPSG",")";
  constexpr std::string_view kEnd = "\"]]";
  const size_t start = wkt.rfind(kStart);
  if (start == envi::kNotFound) return 0;
  wkt.remove_prefix(start + kStart.size());
  if (!wkt.ends_with(kEnd)) return 0;
  wkt.remove_suffix(kEnd.size());
  const uint16_t code = parse_number<uint16_t>(wkt).value_or(0);
  return code < kUserDefined ? code : 0;
}

}  // namespace

std::optional<MapSystem> map_system_of(const GeoKeys& keys) {
  const uint16_t model = code_of(keys, kModelType);
  const uint16_t unit = code_of(keys, kLinearUnit);
  for (const Datum& datum : kDatums) {
    if (model == kGeographicModel && code_of(keys, kGeographicSystem) == datum.geographic)
      return MapSystem{std::string(kGeographicName), {std::string(datum.name), "units=Degrees"}};
    if (model > kProjectedModel || (unit != 0 && unit != kMetre)) continue;
    if (auto system = utm_system_of(keys, datum)) return system;
  }
  return std::nullopt;
}

GeoKeys geo_keys_of(const MapSystem& system) {
  const bool is_utm = letters_and_digits(system.projection) == "utm";
  if (!is_utm && letters_and_digits(system.projection) != letters_and_digits(kGeographicName))
    return {};
  Items words;
  for (const std::string& item : system.details) {
    std::string word = letters_and_digits(item);
    if (word.starts_with("units") && word != (is_utm ? "unitsmeters" : "unitsdegrees")) return {};
    if (item.find('=') == envi::kNotFound) words.push_back(std::move(word));
  }
  if (words.size() != (is_utm ? 3 : 1)) return {};
  const auto* datum = std::ranges::find_if(
      kDatums, [&](const Datum& each) { return std::ranges::count(each.spellings, words.back()); });
  if (datum == kDatums.end()) return {};
  if (!is_utm) return geographic_keys(datum->geographic);
  const double zone = envi::parse_number(system.details[0]).value_or(0);
  const uint16_t base = words[1].starts_with('s') ? datum->south_base : datum->north_base;
  if (base == 0 || zone < 1 || zone > datum->zones) return {};
  return projected_keys(static_cast<uint16_t>(base + zone));
}

// The text has the last word, as in ENVI and GDAL. But a code is understood by more programs, so
// `named` is used if the text has that system's name.
GeoKeys geo_keys_of_wkt(std::string_view wkt, const GeoKeys& named) {
  const bool is_geographic = wkt.starts_with("GEOGCS[");
  if (const uint16_t code = authority_of(wkt); code != 0) {
    if (is_geographic) return geographic_keys(code);
    if (wkt.starts_with("PROJCS[")) return projected_keys(code);
  }
  if (const auto system = map_system_of(named)) {
    const Items& details = system->details;
    const std::string zone =
        details.size() < 4 ? "" : letters_and_digits("utmzone" + details[0] + details[1].front());
    const std::string name = letters_and_digits(wkt.substr(0, wkt.find(',')));
    const Datum& datum = *std::ranges::find(kDatums, details[details.size() - 2], &Datum::name);
    for (const std::string_view spelling : datum.spellings) {
      for (const char* kind : {"projcs", "geogcs", "geogcsgcs"}) {
        if (name == format_text("{}{}{}", kind, spelling, zone)) return named;
      }
    }
  }
  return {{kModelType, kUserDefined}, {kProjectedCitation, std::string(kWktCitation) += wkt}};
}

std::string wkt_in(const GeoKeys& keys) {
  const auto entry = keys.find(kProjectedCitation);
  const auto* text = entry == keys.end() ? nullptr : std::get_if<std::string>(&entry->second);
  if (text == nullptr || !text->starts_with(kWktCitation)) return "";
  return text->substr(kWktCitation.size());
}

bool is_geographic_wgs84(const GeoKeys& keys) {
  return code_of(keys, kModelType) == kGeographicModel &&
         code_of(keys, kGeographicSystem) == kDatums[0].geographic;
}

GeoKeys geographic_wgs84() { return geographic_keys(kDatums[0].geographic); }

}  // namespace cuvis_cuda::impl::tiff
