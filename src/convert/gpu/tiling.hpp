#pragma once

#include <array>
#include <optional>

#include "convert/kernel_params.hpp"

namespace cuvis_cuda::impl {

struct TiledLaunch {
  Tiling tiling;
  bool target_is_planar = false;
  std::array<uint32_t, 2> tiles{};  // along a line, and across the bands
  uint32_t threads = 0;
  uint32_t shared_bytes = 0;
};

// Nothing if a thread to an element does better, or no tile fits in shared memory, of which a
// block may ask for that many bytes.
std::optional<TiledLaunch> cut_into_tiles(const KernelParams& params, uint32_t chunk_length,
                                          uint64_t most_shared_bytes);

}  // namespace cuvis_cuda::impl
