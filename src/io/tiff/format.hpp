#pragma once

#include "io/format.hpp"

namespace cuvis_cuda::impl::tiff {

const FileFormat& file_format();

}  // namespace cuvis_cuda::impl::tiff
