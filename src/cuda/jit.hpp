#pragma once

#include <string>

#include "cuda/owned.hpp"
#include "cuvis_cuda/module.h"

namespace cuvis_cuda::impl {

struct LoadedCode {
  Owned<CUmodule, &Driver::cuModuleUnload> module;
  double compile_ms = 0;
  std::string info_log;
};

// Has the driver compile and load code that checked_code() has passed.
LoadedCode load_code(Gpu& gpu, const std::string& code, const cuvis_cuda_jit_options_t& options);

}  // namespace cuvis_cuda::impl
