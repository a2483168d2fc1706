#pragma once

#include <cstddef>
#include <span>

#include "image/selection.hpp"

namespace cuvis_cuda::impl {

// Copies a window of a cube in host memory into a contiguous image of the geometry `target`. The
// cube's elements need no alignment.
void gather(const std::byte* cube, const Strides& strides, const Selection& window,
            const Geometry& target, std::byte* to);

// Reverses the bytes of each element.
void swap_bytes(std::span<std::byte> elements, uint64_t element_bytes);

}  // namespace cuvis_cuda::impl
