#include "support/buffers.hpp"

#include "support/checks.hpp"

namespace test {

Mem allocate(uint64_t size, int backend, int on_device) {
  Mem mem;
  REQUIRE_OK(cuvis_cuda_mem_alloc(on_device, size, backend, mem.out()));
  return mem;
}

Mem buffer_of(const std::string& bytes, int backend, int on_device) {
  Mem mem;
  REQUIRE_OK(cuvis_cuda_mem_alloc_from(on_device, bytes.data(), bytes.size(), backend, mem.out()));
  return mem;
}

std::string contents(CUVIS_CUDA_MEM mem) {
  std::string bytes(view_of(mem).size, '\0');
  REQUIRE_OK(cuvis_cuda_mem_download(mem, 0, bytes.data(), bytes.size()));
  return bytes;
}

CUVIS_CUDA_MEM_VIEW view_of(CUVIS_CUDA_MEM mem) {
  CUVIS_CUDA_MEM_VIEW view{};
  REQUIRE_OK(cuvis_cuda_mem_get_view(mem, &view));
  return view;
}

cuvis_cuda_mem_info_t info_of(CUVIS_CUDA_MEM mem) {
  auto info = sized<cuvis_cuda_mem_info_t>();
  REQUIRE_OK(cuvis_cuda_mem_get_info(mem, &info));
  return info;
}

cuvis_cuda_image_description_t description_of(CUVIS_CUDA_MEM image) {
  auto description = sized<cuvis_cuda_image_description_t>();
  REQUIRE_OK(cuvis_cuda_image_get_description(image, &description));
  return description;
}

cuvis_cuda_mem_counters_t counters(int of_device) {
  auto result = sized<cuvis_cuda_mem_counters_t>();
  REQUIRE_OK(cuvis_cuda_mem_get_counters(of_device, &result));
  return result;
}

}  // namespace test
