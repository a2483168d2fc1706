#pragma once

#include <array>
#include <optional>

#include "convert/kernel_params.hpp"

namespace cuvis_cuda::impl {

// The tiling and launch configuration of a tiled kernel.
struct TiledLaunch {
  Tiling tiling;
  bool target_is_planar = false;
  std::array<uint32_t, 2> tiles{};  // along a line, and across the bands
  uint32_t threads = 0;
  uint32_t shared_bytes = 0;
};

// Chooses the tiles for a conversion. Returns nullopt if the kernel with one thread per element is
// faster, or if no tile fits in shared memory. `max_shared_bytes` is the GPU's limit for one block.
std::optional<TiledLaunch> plan_tiles(const KernelParams& params, uint32_t chunk_length,
                                      uint64_t max_shared_bytes);

}  // namespace cuvis_cuda::impl
