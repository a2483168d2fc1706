extern "C" __global__ void add(unsigned* values, unsigned amount) { values[threadIdx.x] += amount; }
