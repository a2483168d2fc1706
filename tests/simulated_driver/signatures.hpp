#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

// The headers of early CUDA 12 lack these.
using PFN_cuFuncGetParamInfo_v12040 = CUresult (*)(CUfunction, size_t, size_t*, size_t*);
using PFN_cuCtxRecordEvent_v12050 = CUresult (*)(CUcontext, CUevent);
