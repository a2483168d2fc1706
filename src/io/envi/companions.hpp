#pragma once

#include <string>
#include <string_view>
#include <vector>

// Companions are a measurement's images other than its cube. Each is saved as an ENVI header and
// data file of its own, NAME.KEY.hdr, and the cube's header lists their keys. It lists no paths:
// file names are always derived from the keys here, so a crafted header cannot point at another
// file.
namespace cuvis_cuda::impl::envi {

// Percent-encodes each byte that has a special meaning in a file name or a header.
std::string escaped_key(std::string_view key);
std::string unescaped_key(std::string_view escaped);

// The path of each key's header, beside the cube's. Different keys get different paths.
std::vector<std::string> companion_headers(const std::string& cube_header,
                                           const std::vector<std::string>& keys);

}  // namespace cuvis_cuda::impl::envi
