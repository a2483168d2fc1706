#pragma once

#include "bench.hpp"

namespace bench {

// The smallest kernels whose result shows that they ran in order. Needs a current context.
class WordKernels {
 public:
  WordKernels();

  CUstream stream() const { return stream_; }
  void launch_write(const void* target, uint32_t word) const;
  // Returns when its kernel is done.
  uint32_t read(const void* source) const;

 private:
  CUstream stream_ = nullptr;
  CUfunction write_ = nullptr;
  CUfunction copy_ = nullptr;
  void* pinned_word_ = nullptr;
  PFN_cuLaunchKernel_v4000 launch_ = DRIVER(cuLaunchKernel, 4000);
  PFN_cuStreamSynchronize_v2000 synchronize_ = DRIVER(cuStreamSynchronize, 2000);
};

}  // namespace bench
