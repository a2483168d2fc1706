#include <cstdint>

// One thread per pixel of a pixel-interleaved cube. Where the two bands sum to 0 the index is 0.
template <class T>
__device__ void ndvi(const T* cube, uint64_t pixels, uint64_t channels, uint64_t red_channel,
                     uint64_t infrared_channel, float* index) {
  const uint64_t pixel = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (pixel >= pixels) return;
  const auto red = static_cast<float>(cube[pixel * channels + red_channel]);
  const auto infrared = static_cast<float>(cube[pixel * channels + infrared_channel]);
  index[pixel] = infrared + red == 0 ? 0 : (infrared - red) / (infrared + red);
}

// extern "C" keeps the names that the program looks up.
#define NDVI_KERNEL(name, T)                                                                       \
  extern "C" __global__ void name(const T* cube, uint64_t pixels, uint64_t channels, uint64_t red, \
                                  uint64_t infrared, float* index) {                               \
    ndvi(cube, pixels, channels, red, infrared, index);                                            \
  }

NDVI_KERNEL(ndvi_uint8, uint8_t)
NDVI_KERNEL(ndvi_uint16, uint16_t)
NDVI_KERNEL(ndvi_uint32, uint32_t)
NDVI_KERNEL(ndvi_int16, int16_t)
NDVI_KERNEL(ndvi_int32, int32_t)
NDVI_KERNEL(ndvi_float32, float)
NDVI_KERNEL(ndvi_float64, double)
