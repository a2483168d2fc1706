#pragma once

#include "io/tiff/metadata/description.hpp"

// The files that GDAL, ENVI and others put beside a TIFF file.
namespace cuvis_cuda::impl::tiff {

// Adds what they say to the annotations, over what the file itself says. Returns their paths.
std::vector<std::string> read_sidecars(const std::string& path, const Geometry& geometry,
                                       Annotations& annotations,
                                       std::vector<std::string>& warnings);

// The existing sidecars that would be taken for those of a new file at the path.
std::vector<std::string> stale_sidecars_of(const std::string& path);

}  // namespace cuvis_cuda::impl::tiff
