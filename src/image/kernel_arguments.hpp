#pragma once

#include <cstdint>

// What the kernels and the code that launches them agree on.
namespace cuvis_cuda::impl {

constexpr unsigned kThreadsPerBlock = 256;
constexpr unsigned kTile = 64;

// From [batches][rows][columns] to [batches][columns][rows].
struct Transposition {
  uint64_t batches;
  uint64_t rows;
  uint64_t columns;
  bool swap_bytes;
};

}  // namespace cuvis_cuda::impl
