#include <cstdint>

struct Line {
  float slope;
  float intercept;
};

__device__ float bias = 100;

extern "C" __global__ void apply(const uint16_t* source, float* target, Line line, uint8_t count) {
  const unsigned i = threadIdx.x;
  if (i < count) target[i] = source[i] * line.slope + line.intercept + bias;
}

extern "C" __global__ void report_shape(uint32_t* shape) {
  shape[0] = gridDim.x;
  shape[1] = gridDim.y;
  shape[2] = gridDim.z;
  shape[3] = blockDim.x;
  shape[4] = blockDim.y;
  shape[5] = blockDim.z;
  uint32_t shared_bytes = 0;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(shared_bytes));
  shape[6] = shared_bytes;
}

extern "C" __global__ void clear_bias() { bias = 0; }
