#pragma once

#include "io/format.hpp"

namespace cuvis_cuda::impl::npy {

const FileFormat& file_format();

}  // namespace cuvis_cuda::impl::npy
