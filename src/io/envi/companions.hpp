#pragma once

#include <string>
#include <string_view>
#include <vector>

// A measurement's further images are its cube's companions: each is an ENVI pair of its own, named
// NAME.KEY.hdr, and the cube's header lists their keys. The list holds no paths. File names are
// always worked out from it here, so that no header can point at any other file.
namespace cuvis_cuda::impl::envi {

// With %XX for each byte that means something in a file name or a header.
std::string escaped_key(std::string_view key);
std::string unescaped_key(std::string_view escaped);

// The path of each key's header, beside the cube's. Different keys get different paths.
std::vector<std::string> companion_headers(const std::string& cube_header,
                                           const std::vector<std::string>& keys);

}  // namespace cuvis_cuda::impl::envi
