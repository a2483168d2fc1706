#pragma once

#include "io/format.hpp"
#include "memory/buffer.hpp"

namespace cuvis_cuda::impl {

// Reads whole lines of some bands into a buffer, which is complete on return. The file is read in
// slabs, so the memory that this needs does not grow with the cube. `layout` is BIP, or for all
// bands of a little-endian file the reader's own. The progress counts bytes of the target.
void read_lines(const CubeReader& reader, const Selection& selection, int32_t layout,
                const Buffer& target, const Progress& progress);

}  // namespace cuvis_cuda::impl
