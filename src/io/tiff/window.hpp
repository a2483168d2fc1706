#pragma once

#include "io/tiff/block_reader.hpp"
#include "memory/transfer/staging.hpp"

namespace cuvis_cuda::impl::tiff {

// Returns a source of the crop's elements in the given planes, plane after plane. It reads only the
// blocks that the crop touches, each once, and each of its bytes may be asked for only once.
ChunkSource read_planes(const BlockFile& source, const Crop& crop, std::vector<uint32_t> planes);

}  // namespace cuvis_cuda::impl::tiff
