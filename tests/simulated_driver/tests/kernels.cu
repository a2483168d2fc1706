__device__ unsigned table[3] = {5, 6, 7};

extern "C" __global__ void look_up(unsigned index, unsigned* target) {
  if (target != nullptr) *target = table[index];
}
