#pragma once

#include <cstdint>
#include <string_view>

#include "geometry/description.hpp"

// The meanings of a header's `file type`.
namespace cuvis_cuda::impl::envi {

constexpr std::string_view kFileTypeKey = "file type";
constexpr std::string_view kStandardFileType = "ENVI Standard";
constexpr std::string_view kLibraryFileType = "ENVI Spectral Library";

// Any other file type, such as ENVI Classification, is metadata.
bool is_standard_file_type(std::string_view value);
bool is_envi_file_type(std::string_view value);
// ENVI also writes headers for TIFF and other files, whose bytes are no raw cube.
bool names_other_format(std::string_view value);

// A spectral library has one band, and a spectrum in each line. So its `wavelength`, `fwhm` and
// `bbl` run along the samples, and its `spectra names` along the lines.
bool is_spectral_library(const Metadata& metadata, uint64_t channels);

}  // namespace cuvis_cuda::impl::envi
