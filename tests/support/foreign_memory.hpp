#pragma once

#include <cstdint>

#include "cuvis_cuda.h"
#include "support/driver.hpp"

namespace test {

// GPU memory from bare driver calls, as a camera SDK has it. It lasts as long as the process.
class ForeignMemory {
 public:
  ForeignMemory(int backend, uint64_t size, bool shareable = true);

  char* at(uint64_t offset) const;
  // What the cuvis SDK would write for the bytes from `offset` on.
  CUVIS_CUDA_IPC_DESCRIPTOR vendors_descriptor(uint64_t offset) const;

 private:
  int backend_;
  uint64_t size_;
  CUdeviceptr address_ = 0;
  CUmemoryPool pool_ = nullptr;
  CUmemGenericAllocationHandle physical_ = 0;
};

}  // namespace test
