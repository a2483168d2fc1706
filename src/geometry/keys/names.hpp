#pragma once

#include <string>
#include <string_view>

namespace cuvis_cuda::impl {

// The one spelling that a header key has inside the library. Every key is in lower case. ENVI's own
// keys have single spaces, however they were written: GDAL reads `Map_Info` as `map info` too.
std::string canonical_key(std::string_view key);

}  // namespace cuvis_cuda::impl
