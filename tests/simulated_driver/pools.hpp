#pragma once

#include <cuda.h>

namespace simulated {

// Frees at once what a pool allocated or imported. False if the address is no such thing;
// a second free of an import fails with INVALID_VALUE.
bool free_if_pooled(CUdeviceptr start);

}  // namespace simulated
