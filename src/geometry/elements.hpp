#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "cuvis_cuda/image.h"

#ifdef __CUDACC__
#define SHARED_WITH_GPU __device__ __forceinline__
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#else
#define SHARED_WITH_GPU inline
#define UNROLLED
#define ROLLED
#endif

// The C++ type of each format, for host and GPU code alike.
namespace cuvis_cuda::impl {

// A closed range of values.
template <class Real>
struct Limits {
  Real minimum;
  Real maximum;
};

// An IEEE 754 float16, for which C++ has no type.
struct Half {
  uint16_t bits;
};

// The unsigned integer type of kSize bytes.
template <size_t kSize>
using Bits = std::conditional_t<
    kSize == 1, uint8_t,
    std::conditional_t<kSize == 2, uint16_t, std::conditional_t<kSize == 4, uint32_t, uint64_t>>>;

// Whether the type has values that a float cannot hold, so that its arithmetic needs double.
template <class Element>
constexpr bool kIsWide = sizeof(Element) >= 4 && !std::is_same_v<Element, float>;

// std::bit_cast, which nvcc's C++17 lacks.
template <class To, class From>
SHARED_WITH_GPU To bit_cast_to(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  memcpy(&result, &value, sizeof result);
  return result;
}

// Calls the action with a value of the format's type.
template <class Action>
SHARED_WITH_GPU void with_element_of(int32_t format, Action action) {
  if (format == CUVIS_CUDA_FORMAT_UINT16) return action(uint16_t{});
  if (format == CUVIS_CUDA_FORMAT_FLOAT32) return action(float{});
  if (format == CUVIS_CUDA_FORMAT_UINT8) return action(uint8_t{});
  if (format == CUVIS_CUDA_FORMAT_INT16) return action(int16_t{});
  if (format == CUVIS_CUDA_FORMAT_FLOAT16) return action(Half{});
  if (format == CUVIS_CUDA_FORMAT_UINT32) return action(uint32_t{});
  if (format == CUVIS_CUDA_FORMAT_INT32) return action(int32_t{});
  action(double{});
}

// On the host, shifts the bits into a float's fields, and multiplies by 2^112 to correct the
// exponent's bias.
SHARED_WITH_GPU float from_half(Half half) {
#ifdef __CUDACC__
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half.bits));
  return value;
#else
  const uint32_t shifted = (half.bits & 0x7FFFU) << 13U;
  const float size = shifted >= 0x7C00U << 13U ? bit_cast_to<float>(shifted | 0x7F800000U)
                                               : bit_cast_to<float>(shifted) * 0x1p112F;
  return half.bits >= 0x8000U ? -size : size;
#endif
}

// The value must be NaN, or within the range of a float16.
SHARED_WITH_GPU Half to_half(float value) {
#ifdef __CUDACC__
  Half half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half.bits) : "f"(value));
  return half;
#else
  if (std::isnan(value)) return {0x7FFF};
  // Adding a float 2^13 times as large, and subtracting it again, rounds to a float16's precision.
  const float size = std::abs(value);
  const float rounder =
      size < 0x1p-14F
          ? 0.5F
          : bit_cast_to<float>((bit_cast_to<uint32_t>(size) & 0x7F800000U) + (13U << 23U));
  const float rounded = size + rounder - rounder;
  const uint32_t sign = std::signbit(value) ? 0x8000U : 0U;
  return {static_cast<uint16_t>(sign | bit_cast_to<uint32_t>(rounded * 0x1p-112F) >> 13U)};
#endif
}

template <class Real, class Element>
SHARED_WITH_GPU Real to_real(Element element) {
  if constexpr (std::is_same_v<Element, Half>) {
    return from_half(element);
  } else {
    return static_cast<Real>(element);
  }
}

}  // namespace cuvis_cuda::impl
