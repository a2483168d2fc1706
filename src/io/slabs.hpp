#pragma once

#include "io/format.hpp"
#include "memory/buffer.hpp"

namespace cuvis_cuda::impl {

// Reads whole lines of some bands into `target`, and waits until they have arrived. The file is
// read in slabs, so the scratch memory does not grow with the cube. `layout` is the target's: BIP,
// or the reader's own if all bands of a little-endian file are selected. The progress counts bytes
// of the target.
void read_lines(const CubeReader& reader, const Selection& selection, int32_t layout,
                const Buffer& target, const Progress& progress);

}  // namespace cuvis_cuda::impl
