#pragma once

#include <cstdint>
#include <string_view>

#include "geometry/keys/metadata.hpp"

// The header keys that describe a file rather than its cube: `file type` and the data's encoding.
namespace cuvis_cuda::impl::envi {

constexpr std::string_view kFileTypeKey = "file type";
constexpr std::string_view kStandardFileType = "ENVI Standard";
constexpr std::string_view kLibraryFileType = "ENVI Spectral Library";

// Whether the value means a plain cube. Any other file type, such as ENVI Classification, is kept
// as metadata.
bool is_standard_file_type(std::string_view value);
bool is_envi_file_type(std::string_view value);
// Whether the value names a format such as TIFF. ENVI writes headers for those files too, but their
// bytes are not a raw cube.
bool names_other_format(std::string_view value);
bool names_tiff(std::string_view value);

// A spectral library has one band, and a spectrum in each line. So its `wavelength`, `fwhm` and
// `bbl` run along the samples, and its `spectra names` along the lines.
bool is_spectral_library(const Metadata& metadata, uint64_t bands);

// Whether a canonical key describes how the file stores its data. Such keys are never metadata.
bool is_encoding_key(std::string_view key);

// Removes the encoding keys and a standard `file type`, which a save derives from the image itself.
void remove_encoding_keys(Metadata& metadata);

}  // namespace cuvis_cuda::impl::envi
