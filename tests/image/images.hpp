#pragma once

#include "support/buffers.hpp"
#include "support/checks.hpp"

namespace test {

using Description = cuvis_cuda_image_description_t;

inline Description geometry(uint64_t width, uint64_t height, uint64_t channels,
                            int32_t format = CUVIS_CUDA_FORMAT_UINT8,
                            int32_t layout = CUVIS_CUDA_LAYOUT_BIP) {
  return {sizeof(Description), width, height, channels, format, layout};
}

inline Mem image_of(const Description& description, const void* source = nullptr,
                    int on_device = device()) {
  Mem image;
  REQUIRE_OK(cuvis_cuda_image_create(on_device, &description, source, CUVIS_CUDA_IPC_BACKEND_AUTO,
                                     image.out()));
  return image;
}

inline Mesu measurement_of(CUVIS_CUDA_MEM cube) {
  Mesu measurement;
  REQUIRE_OK(cuvis_cuda_measurement_create(measurement.out()));
  REQUIRE_OK(cuvis_cuda_measurement_put_image(measurement, "cube", cube));
  return measurement;
}

// The result of the vendor's getter, with an owner for its handle.
struct Mirrored : cuvis_cuda_imbuffer_t {
  Mem mem;

  explicit Mirrored(CUVIS_MESU measurement) : cuvis_cuda_imbuffer_t{} {
    REQUIRE_OK(cuvis_measurement_get_data_image_cuda(measurement, "cube", this));
    *mem.out() = handle;
  }
};

}  // namespace test
