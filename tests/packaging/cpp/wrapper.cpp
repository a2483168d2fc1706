#include <cuvis_cuda.hpp>

int main() try {
  CUVIS_CUDA_MEM handle = CUVIS_HANDLE_NULL;
  cuvis_cuda::check(cuvis_cuda_mem_alloc(CUVIS_CUDA_DEVICE_HOST, 64, 0, &handle));
  return cuvis_cuda::Buffer::adopt(handle).slice(8, 16).size() == 16 ? 0 : 1;
} catch (const cuvis_cuda::Error&) {
  return 1;
}
