#include "geometry/keys/file_type.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "geometry/keys/values.hpp"
#include "io/envi/header.hpp"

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
  const std::string type = normal_key(bare(value));
  return type.empty() || type == "envi" || type == "envi standard";
}

bool is_envi_file_type(std::string_view value) {
  return ascii_lowercase(bare(value)).starts_with("envi");
}

bool names_other_format(std::string_view value) {
  if (is_envi_file_type(value)) return false;
  std::string word;
  for (const char letter : ascii_lowercase(bare(value)) + ' ') {
    if (letter >= 'a' && letter <= 'z') {
      word += letter;
    } else if (!word.empty()) {
      if (kOtherFormats.find(text(" {} ", word)) != kNowhere) return true;
      word.clear();
    }
  }
  return false;
}

bool is_spectral_library(const Metadata& metadata, uint64_t channels) {
  const auto type = std::ranges::find(metadata, kFileTypeKey, &MetadataEntry::key);
  return channels == 1 && type != metadata.end() &&
         normal_key(bare(type->value)) == ascii_lowercase(kLibraryFileType);
}

}  // namespace cuvis_cuda::impl::envi
