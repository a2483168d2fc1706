#pragma once

#include <cstddef>

#include "image/kernel_arguments.hpp"

// The host device's versions of the kernels.
namespace cuvis_cuda::impl {

void transpose_on_host(std::byte* target, const std::byte* source, const Transposition& shape,
                       uint64_t element_size);
void swap_bytes_on_host(std::byte* data, uint64_t count, uint64_t element_size);
void convert_to_float_on_host(std::byte* target, const std::byte* source, uint64_t count,
                              int32_t format);

}  // namespace cuvis_cuda::impl
