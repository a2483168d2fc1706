#pragma once

#include "image/kernel_arguments.hpp"
#include "memory/buffer.hpp"

// Each enqueues a kernel on a GPU, and has finished when it returns on the host device. The source
// is on the target's device, and apart from it.
namespace cuvis_cuda::impl {

void transpose(const Region& target, Address source, const Transposition& shape, CUstream stream);
void swap_bytes(const Region& data, uint64_t element_size, CUstream stream);
// From int16, int32 or float64.
void convert_to_float(const Region& target, Address source, int32_t format, CUstream stream);

}  // namespace cuvis_cuda::impl
