#pragma once

#include <cstring>
#include <vector>

#include "support/buffers.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"

namespace test {

using Module = Owner<cuvis_cuda_module_free>;
using Function = Owner<cuvis_cuda_function_free>;
using Texture = Owner<cuvis_cuda_texture_free>;
using Numbers = std::vector<uint32_t>;

inline std::string code_path(const std::string& name) { return built("test_code/" + name); }

inline Module load_code(const std::string& code,
                        const cuvis_cuda_jit_options_t* options = nullptr) {
  Module module;
  REQUIRE_OK(cuvis_cuda_module_load(0, code.data(), code.size(), options, module.out()));
  return module;
}

inline Module load_ptx() { return load_code(read_file(code_path("kernels.ptx"))); }

inline Function function_of(CUVIS_CUDA_MODULE module, const char* name) {
  Function function;
  REQUIRE_OK(cuvis_cuda_module_get_function(module, name, function.out()));
  return function;
}

template <class Element>
Mem buffer_of_values(const std::vector<Element>& values) {
  return buffer_of({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Element)});
}

inline Numbers numbers_in(CUVIS_CUDA_MEM mem) {
  const std::string bytes = contents(mem);
  Numbers numbers(bytes.size() / sizeof(uint32_t));
  std::memcpy(numbers.data(), bytes.data(), bytes.size());
  return numbers;
}

inline cuvis_cuda_launch_t one_block(uint32_t threads) {
  return {.struct_size = sizeof(cuvis_cuda_launch_t), .block = {threads}};
}

template <class... Args>
CUVIS_STATUS launch(CUVIS_CUDA_FUNCTION function, const cuvis_cuda_launch_t& shape,
                    const Args&... values) {
  const std::vector<const void*> arguments{static_cast<const void*>(&values)...};
  return cuvis_cuda_function_launch(function, &shape, arguments.data(), arguments.size());
}

// Runs the kernel "add"; the simulated driver only accepts the launch.
inline void check_adds(CUVIS_CUDA_FUNCTION add, uint32_t bias = 0) {
  const Mem values = buffer_of_values(Numbers{1, 2, 3});
  REQUIRE_OK(launch(add, one_block(3), view_of(values).device_ptr, 10U));
  if (on_gpu()) CHECK((numbers_in(values) == Numbers{11 + bias, 12 + bias, 13 + bias}));
}

}  // namespace test
