#pragma once

#include <array>
#include <string>
#include <string_view>

namespace cuvis_cuda::impl::envi {

// Both cases are spelled out, so that each can be tried without listing a folder.
constexpr std::array<std::string_view, 18> kUsualExtensions{
    ".raw", ".dat", ".img", ".bin", ".bil", ".bip", ".bsq", ".hyspex", ".sli",
    ".RAW", ".DAT", ".IMG", ".BIN", ".BIL", ".BIP", ".BSQ", ".HYSPEX", ".SLI"};

constexpr std::array<const char*, 3> kHeaderExtensions{".hdr", ".HDR", ".Hdr"};

// From the last dot of the file's name on; empty if it has none.
std::string_view extension_of(std::string_view path);
std::string without_extension(std::string_view path);

bool names_header(std::string_view path);
bool names_usual_data(std::string_view path);
bool names_cubert_file(std::string_view path);
// A header, a picture, a sidecar or a file of another format.
bool is_never_data(std::string_view path);

}  // namespace cuvis_cuda::impl::envi
