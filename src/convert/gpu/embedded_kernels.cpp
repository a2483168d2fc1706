#include "convert/gpu/embedded_kernels.hpp"

#include <cstdint>

asm(".pushsection .rodata\n"
    ".balign 8\n"
    ".globl embedded_cuvis_kernels_size, embedded_cuvis_kernels\n"
    ".hidden embedded_cuvis_kernels_size, embedded_cuvis_kernels\n"
    "embedded_cuvis_kernels_size: .quad 1f - embedded_cuvis_kernels\n"
    "embedded_cuvis_kernels: .incbin \"" CUVIS_CUDA_KERNELS_FILE
    "\"\n"
    "1: .popsection\n");

extern "C" const uint64_t embedded_cuvis_kernels_size;
extern "C" const char embedded_cuvis_kernels[];

namespace cuvis_cuda::impl {

std::string_view embedded_kernels() {
  return {embedded_cuvis_kernels, embedded_cuvis_kernels_size};
}

}  // namespace cuvis_cuda::impl
