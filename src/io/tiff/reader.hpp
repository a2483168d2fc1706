#pragma once

#include "io/format.hpp"
#include "os/input_file.hpp"

namespace cuvis_cuda::impl::tiff {

constexpr const char* kFormatName = "TIFF";

// `axes` say whether the pages of a file with several are its bands or its lines.
std::unique_ptr<CubeReader> open_reader(InputFile file, const std::optional<Axes>& axes);

}  // namespace cuvis_cuda::impl::tiff
