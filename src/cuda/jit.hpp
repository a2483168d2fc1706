#pragma once

#include <string>

#include "cuda/driver_handle.hpp"
#include "cuvis_cuda/module.h"

namespace cuvis_cuda::impl {

// A module that the driver has loaded, and the JIT compiler's report.
struct LoadedCode {
  DriverHandle<CUmodule, &Driver::cuModuleUnload> module;
  double compile_ms = 0;
  std::string info_log;
};

// Compiles and loads code, which must come from checked_code().
LoadedCode load_code(Gpu& gpu, const std::string& code, const cuvis_cuda_jit_options_t& options);

}  // namespace cuvis_cuda::impl
