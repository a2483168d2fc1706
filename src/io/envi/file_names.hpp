#pragma once

#include <array>
#include <string>
#include <string_view>

namespace cuvis_cuda::impl::envi {

// The usual extensions of ENVI data. Upper and lower case are both listed, so that each name can be
// tried without listing the folder.
constexpr std::array<std::string_view, 18> kDataExtensions{
    ".raw", ".dat", ".img", ".bin", ".bil", ".bip", ".bsq", ".hyspex", ".sli",
    ".RAW", ".DAT", ".IMG", ".BIN", ".BIL", ".BIP", ".BSQ", ".HYSPEX", ".SLI"};

constexpr std::array<const char*, 3> kHeaderExtensions{".hdr", ".HDR", ".Hdr"};

// Returns the extension with its dot, or nothing if the file's name has no dot.
std::string_view extension_of(std::string_view path);
std::string without_extension(std::string_view path);

bool has_header_extension(std::string_view path);
bool has_data_extension(std::string_view path);
bool has_cubert_extension(std::string_view path);
// Whether the extension marks a header, a picture, a sidecar or a file of another format.
bool is_never_data(std::string_view path);

}  // namespace cuvis_cuda::impl::envi
