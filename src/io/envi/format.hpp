#pragma once

#include "io/format.hpp"

// ENVI: a text header beside a file of raw elements.
namespace cuvis_cuda::impl::envi {

const FileFormat& file_format();

}  // namespace cuvis_cuda::impl::envi
