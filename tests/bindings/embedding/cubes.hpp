#pragma once

#include <dlfcn.h>
#include <link.h>

#include <string>
#include <string_view>

#include "support/buffers.hpp"
#include "support/checks.hpp"

namespace test {

// These call none of the eight mirrored functions, which may be an SDK's.
inline CUVIS_CUDA_MEM image_of_text(const std::string& text) {
  const cuvis_cuda_image_description_t description{sizeof description, text.size(), 1, 1,
                                                   CUVIS_CUDA_FORMAT_UINT8};
  CUVIS_CUDA_MEM image = 0;
  REQUIRE_OK(cuvis_cuda_image_create(device(), &description, text.data(),
                                     CUVIS_CUDA_IPC_BACKEND_AUTO, &image));
  return image;
}

inline Mesu measurement_of_text(const std::string& text) {
  Mesu measurement;
  CUVIS_CUDA_MEM image = image_of_text(text);
  REQUIRE_OK(cuvis_cuda_measurement_create(measurement.out()));
  REQUIRE_OK(cuvis_cuda_measurement_put_image(measurement, "cube", image));
  REQUIRE_OK(cuvis_cuda_mem_free_async(&image, nullptr));
  return measurement;
}

inline std::string text_of(CUVIS_CUDA_MEM image) {
  std::string text(description_of(image).width, '?');
  REQUIRE_OK(cuvis_cuda_mem_download(image, 0, text.data(), text.size()));
  return text;
}

// Whether the loader searches the stand-in SDK before the library.
inline bool sdk_comes_first() {
  for (const link_map* loaded = _r_debug.r_map; loaded != nullptr; loaded = loaded->l_next) {
    const std::string_view path = loaded->l_name;
    if (path.find("/libcuvis_stand_in") != std::string_view::npos) return true;
    if (path.find("/libcuvis_cuda.so") != std::string_view::npos) return false;
  }
  return false;
}

}  // namespace test

// A function of one loaded library, whoever else has its name.
#define FUNCTION_OF(library, name) (reinterpret_cast<decltype(&(name))>(dlsym(library, #name)))
