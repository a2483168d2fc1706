#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "geometry/keys/lists.hpp"
#include "geometry/keys/metadata.hpp"

// GDAL's metadata, as XML in the tag GDAL_METADATA or in an .aux.xml file.
namespace cuvis_cuda::impl::tiff {

// What GDAL can say of each band.
enum BandField : uint8_t {
  kBandName,
  kWavelength,
  kWavelengthUnit,
  kFwhm,
  kIsGoodBand,
  kScale,
  kOffset,
  kWavelengthInMicrometres,
  kFwhmInMicrometres,
  kBandFieldCount,
};

// The items that the library uses, as text.
struct GdalMetadata {
  Metadata items;       // of the whole file, in the default domain
  Metadata envi_items;  // in the domain ENVI: header keys as they are
  std::string comments;
  // Each list ends at the last band that has the field.
  std::array<Items, kBandFieldCount> bands;

  // Only an .aux.xml file has these.
  std::string no_data;
  std::string geotransform;
  std::string coordinate_system;
};

// Each adds to `metadata`, skips what is said of bands that do not exist, and returns false if the
// XML is malformed.
bool parse_gdal_tag(std::string_view xml, uint64_t bands, GdalMetadata& metadata);
bool parse_aux_xml(std::string_view xml, uint64_t bands, GdalMetadata& metadata);

// Formats all but `items` and the fields of an .aux.xml file. Empty if there is nothing to say.
std::string format_gdal_tag(const GdalMetadata& metadata);

}  // namespace cuvis_cuda::impl::tiff
