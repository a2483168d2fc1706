#pragma once

#include "geometry/description.hpp"
#include "io/tiff/metadata/gdal_metadata.hpp"
#include "io/tiff/metadata/place.hpp"

// Translating between an image's description and what a TIFF file says beside its pixels.
namespace cuvis_cuda::impl::tiff {

// All that a file and its sidecars say of their cube.
struct Annotations {
  GdalMetadata gdal;
  std::string no_data;
  Place place;
  // Those of an ENVI header beside the file, which have the last word.
  Metadata header_keys;
};

std::shared_ptr<const ImageDescription> describe(const Geometry& geometry, Annotations annotations,
                                                 std::vector<std::string>& warnings);

// Appends to `lost` the georeferencing that only this library will find in the file.
Annotations annotations_of(const ImageDescription& image, std::vector<std::string>& lost);

}  // namespace cuvis_cuda::impl::tiff
