#pragma once

#include "io/format.hpp"

namespace cuvis_cuda::impl::npy {

// Without axes, an array is (height, width, channels), (height, width) or one spectrum.
std::unique_ptr<CubeReader> open_reader(const std::string& path, const std::optional<Axes>& axes);

// NumPy's letter for the kind of an element format.
char kind_of(int32_t format);

}  // namespace cuvis_cuda::impl::npy
