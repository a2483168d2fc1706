#pragma once

#include "convert/conversion.hpp"
#include "io/open_file.hpp"

namespace cuvis_cuda::impl {

// Converts a file into another, a slab at a time, so that the memory does not grow with the cube.
// With `saves_flags`, the pixels' flags become a companion. If it fails or is cancelled, the folder
// stays as it was. The progress counts bytes of the result.
void convert_file(const Conversion& conversion, const OpenFile& source, const std::string& path,
                  const SaveSettings& settings, bool saves_flags, const ProgressCallback& progress);

}  // namespace cuvis_cuda::impl
