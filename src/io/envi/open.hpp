#pragma once

#include "io/format.hpp"

namespace cuvis_cuda::impl::envi {

// Opens a cube by the path of its header or of its data, and checks that the data is long enough.
std::unique_ptr<CubeReader> open_reader(const std::string& path);

}  // namespace cuvis_cuda::impl::envi
