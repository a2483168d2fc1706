#pragma once

#include <string_view>

namespace cuvis_cuda::impl {

// The fatbin that the build made from kernels.cu.
std::string_view embedded_kernels();

}  // namespace cuvis_cuda::impl
