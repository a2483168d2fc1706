#include "geometry/keys/file_type.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "geometry/keys/values.hpp"

namespace cuvis_cuda::impl::envi {
namespace {

// Words that occur in the names of formats, without version numbers: "hdf" stands for HDF5 too.
constexpr std::string_view kOtherFormats =
    " adrg avhrr bigtiff bmp cadrg ceos cib cog dicom dimap dmsp doq dted ecw erdas ermapper esri "
    "fits geopackage geotif geotiff gif grib gtiff hdf hfa jp jpeg jpg landsat mapper matlab mrsid "
    "netcdf nitf nlaps nsif pci pcidsk pds pict png radarsat seawifs spot srf tfrd tif tiff webp "
    "xwd ";

}  // namespace

bool is_standard_file_type(std::string_view value) {
  const std::string type = normal_key(bare_value(value));
  return type.empty() || type == "envi" || type == "envi standard";
}

bool is_envi_file_type(std::string_view value) {
  return ascii_lowercase(bare_value(value)).starts_with("envi");
}

bool names_other_format(std::string_view value) {
  if (is_envi_file_type(value)) return false;
  std::string word;
  for (const char letter : ascii_lowercase(bare_value(value)) + ' ') {
    if (letter >= 'a' && letter <= 'z') {
      word += letter;
    } else if (!word.empty()) {
      if (kOtherFormats.find(format_text(" {} ", word)) != kNotFound) return true;
      word.clear();
    }
  }
  return false;
}

bool names_tiff(std::string_view value) {
  const std::string type = ascii_lowercase(bare_value(value));
  return names_other_format(value) && (type.ends_with("tif") || type.find("tiff") != kNotFound);
}

bool is_spectral_library(const Metadata& metadata, uint64_t bands) {
  const auto type = std::ranges::find(metadata, kFileTypeKey, &MetadataEntry::key);
  return bands == 1 && type != metadata.end() &&
         normal_key(bare_value(type->value)) == ascii_lowercase(kLibraryFileType);
}

bool is_encoding_key(std::string_view key) {
  static constexpr std::array<std::string_view, 10> kEncodingKeys{"samples",
                                                                  "lines",
                                                                  "bands",
                                                                  "data type",
                                                                  "interleave",
                                                                  "byte order",
                                                                  "header offset",
                                                                  "file compression",
                                                                  "major frame offsets",
                                                                  "minor frame offsets"};
  return std::ranges::find(kEncodingKeys, key) != kEncodingKeys.end();
}

void remove_encoding_keys(Metadata& metadata) {
  std::erase_if(metadata, [](const MetadataEntry& entry) {
    return is_encoding_key(entry.key) ||
           (entry.key == kFileTypeKey && is_standard_file_type(entry.value));
  });
}

}  // namespace cuvis_cuda::impl::envi
