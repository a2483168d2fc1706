#include "io/tiff/metadata/gdal_metadata.hpp"

#include <algorithm>

#include "base/digits.hpp"
#include "base/error.hpp"
#include "geometry/description.hpp"
#include "geometry/keys/values.hpp"
#include "io/tiff/metadata/xml.hpp"

namespace cuvis_cuda::impl::tiff {
namespace {

constexpr std::string_view kEnviDomain = "ENVI";
constexpr std::string_view kOwnDomain = "CUVIS_CUDA";
constexpr std::string_view kCommentsItem = "comments";

// How GDAL names a BandField. A field with a role is a property of the band, and no plain item.
struct BandItem {
  std::string_view name;
  std::string_view role;
};
constexpr std::array<BandItem, kBandFieldCount> kBandItems{{{"DESCRIPTION", "description"},
                                                            {"wavelength"},
                                                            {"wavelength_units"},
                                                            {"fwhm"},
                                                            {"bbl"},
                                                            {"SCALE", "scale"},
                                                            {"OFFSET", "offset"},
                                                            {"CENTRAL_WAVELENGTH_UM"},
                                                            {"FWHM_UM"}}};

bool are_same_but_for_case(std::string_view one, std::string_view other) {
  return std::ranges::equal(one, other,
                            [](char left, char right) { return (left | ' ') == (right | ' '); });
}

// Puts each item that either form of XML holds into its place.
class ItemSorter {
 public:
  ItemSorter(uint64_t bands, GdalMetadata& metadata) : bands_(bands), metadata_(metadata) {}

  void add_to_band(uint64_t band, const BandItem& item, std::string value) {
    const auto* known = std::ranges::find_if(kBandItems, [&](const BandItem& each) {
      return are_same_but_for_case(each.role, item.role) &&
             (!item.role.empty() || are_same_but_for_case(each.name, item.name));
    });
    if (known == kBandItems.end() || band >= bands_) return;
    Items& list = metadata_.bands[static_cast<size_t>(known - kBandItems.begin())];
    list.resize(std::max(list.size(), band + 1));
    list[band] = std::move(value);
  }

  void add_to_file(std::string_view domain, std::string name, std::string value) {
    // GDAL repeats each band's name so, which would be false after a choice of bands.
    if (domain.empty() && name.starts_with("Band_") &&
        parse_number<uint64_t>(std::string_view(name).substr(5))) {
      return;
    }
    if (domain == kOwnDomain && name == kCommentsItem) {
      metadata_.comments = std::move(value);
    } else if (domain.empty() || domain == kEnviDomain) {
      Metadata& items = domain.empty() ? metadata_.items : metadata_.envi_items;
      if (items.size() == kMaxMetadataEntries) {
        fail(CUVIS_CUDA_ERROR_LIMIT, "the metadata is past the limit of {} keys",
             grouped(kMaxMetadataEntries));
      }
      items.push_back({std::move(name), std::move(value)});
    }
  }

 private:
  uint64_t bands_;
  GdalMetadata& metadata_;
};

// In the tag, GDAL escapes each value twice.
std::string format_item(std::string_view name, std::string_view attributes,
                        std::string_view value) {
  return format_text("  <Item name=\"{}\"{}>{}</Item>\n", xml_escaped(name), attributes,
                     xml_escaped(xml_escaped(value)));
}

}  // namespace

bool parse_gdal_tag(std::string_view xml, uint64_t bands, GdalMetadata& metadata) {
  ItemSorter sorter(bands, metadata);
  return for_each_element(xml, [&](const XmlElement& element) {
    if (element.name != "Item" || element.depth != 1) return;
    const std::string_view name = element.escaped_attribute("name");
    std::string value = element.text();
    if (element.escaped_text.find('&') != std::string_view::npos) value = xml_unescaped(value);
    if (const auto band = parse_number<uint64_t>(element.escaped_attribute("sample"))) {
      sorter.add_to_band(*band, {name, element.escaped_attribute("role")}, std::move(value));
    } else {
      sorter.add_to_file(element.escaped_attribute("domain"), xml_unescaped(name),
                         std::move(value));
    }
  });
}

bool parse_aux_xml(std::string_view xml, uint64_t bands, GdalMetadata& metadata) {
  ItemSorter sorter(bands, metadata);
  std::string_view section;  // the element at depth 1
  std::string domain;
  uint64_t band = 0;
  return for_each_element(xml, [&](const XmlElement& element) {
    if (element.depth == 1) {
      section = element.name;
      domain = element.attribute("domain");
      band = parse_number<uint64_t>(element.attribute("band")).value_or(0) - 1;
      if (section == "SRS") metadata.coordinate_system = envi::normal_text(element.text());
      if (section == "GeoTransform") metadata.geotransform = element.text();
    } else if (section == "Metadata" && element.name == "MDI") {
      sorter.add_to_file(domain, element.attribute("key"), element.text());
    } else if (section == "PAMRasterBand" && element.name == "MDI") {
      sorter.add_to_band(band, {element.attribute("key")}, element.text());
    } else if (section == "PAMRasterBand" && element.depth == 2) {
      if (element.name == "NoDataValue" && band == 0) metadata.no_data = element.text();
      sorter.add_to_band(band, {.role = element.name}, element.text());
    }
  });
}

std::string format_gdal_tag(const GdalMetadata& metadata) {
  const auto in_domain = [](std::string_view domain) {
    return format_text(" domain=\"{}\"", domain);
  };
  std::string items;
  for (const auto& [key, value] : metadata.envi_items)
    items += format_item(key, in_domain(kEnviDomain), value);
  if (!metadata.comments.empty())
    items += format_item(kCommentsItem, in_domain(kOwnDomain), metadata.comments);
  for (size_t field = 0; field < kBandFieldCount; ++field) {
    const auto& [name, role] = kBandItems[field];
    const std::string its_role = role.empty() ? "" : format_text(" role=\"{}\"", role);
    for (size_t band = 0; const std::string& value : metadata.bands[field])
      items += format_item(name, format_text(" sample=\"{}\"{}", band++, its_role), value);
  }
  return items.empty() ? "" : "<GDALMetadata>\n" + items + "</GDALMetadata>\n";
}

}  // namespace cuvis_cuda::impl::tiff
