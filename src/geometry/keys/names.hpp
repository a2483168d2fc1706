#pragma once

#include <string>
#include <string_view>

namespace cuvis_cuda::impl {

// Returns the spelling that a header key has inside the library, which is always lower case. In the
// keys that ENVI defines, underscores and runs of spaces become single spaces, as GDAL also reads
// `Map_Info` as `map info`.
std::string canonical_key(std::string_view key);

}  // namespace cuvis_cuda::impl
