#pragma once

#include "geometry/elements.hpp"

namespace cuvis_cuda::impl {

// One value of each of a few pixels: a vector register on a CPU, and a few registers on a GPU.
template <uint32_t kCount>
struct alignas(kCount * sizeof(float)) Pack {
  static constexpr uint32_t kLanes = kCount;

#ifdef __CUDACC__
  float lanes[kCount];
#else
  // NOLINTBEGIN(modernize-use-using): GCC ignores the attribute on an alias in a template
  typedef float Floats __attribute__((vector_size(kCount * sizeof(float))));
  typedef int32_t Integers __attribute__((vector_size(kCount * sizeof(float))));
  // NOLINTEND(modernize-use-using)

  Pack() = default;
  // With this, a Pack is passed in memory, whatever instructions a function is compiled for.
  Pack(const Pack& other) : lanes(other.lanes) {}  // NOLINT(modernize-use-equals-default)
  Pack& operator=(const Pack&) = default;

  Floats lanes;
#endif

  SHARED_WITH_GPU static Pack of(float value) {
    Pack pack;
#ifdef __CUDACC__
    UNROLLED for (float& lane : pack.lanes) lane = value;
#else
    pack.lanes = value - Floats{};
#endif
    return pack;
  }
};

// Applies a function of floats to each lane.
template <class Function, uint32_t kCount, class... Packs>
SHARED_WITH_GPU Pack<kCount> each_lane(Function function, const Pack<kCount>& first,
                                       const Packs&... others) {
  Pack<kCount> result = first;
  UNROLLED for (uint32_t lane = 0; lane < kCount; ++lane) {
    result.lanes[lane] = function(first.lanes[lane], others.lanes[lane]...);
  }
  return result;
}

// Defines a function of two packs by an expression of `x` and `y`, which are floats on a GPU and
// whole vectors on a CPU.
#ifdef __CUDACC__
#define DEFINE_FOR_PACKS(name, expression)                                          \
  template <uint32_t kCount>                                                        \
  SHARED_WITH_GPU Pack<kCount> name(const Pack<kCount>& a, const Pack<kCount>& b) { \
    return each_lane([](float x, float y) { return expression; }, a, b);            \
  }
#else
#define DEFINE_FOR_PACKS(name, expression)                          \
  template <uint32_t kCount>                                        \
  Pack<kCount> name(const Pack<kCount>& a, const Pack<kCount>& b) { \
    const auto& x = a.lanes;                                        \
    const auto& y = b.lanes;                                        \
    Pack<kCount> result;                                            \
    result.lanes = expression;                                      \
    return result;                                                  \
  }
#endif
DEFINE_FOR_PACKS(operator+, (x + y))
DEFINE_FOR_PACKS(operator-, (x - y))
DEFINE_FOR_PACKS(operator*, (x * y))
DEFINE_FOR_PACKS(operator/, (x / y))
DEFINE_FOR_PACKS(lesser_of, (y < x ? y : x))
DEFINE_FOR_PACKS(greater_of, (y > x ? y : x))
#undef DEFINE_FOR_PACKS

// 0 for a finite value, and NaN for any other.
template <uint32_t kCount>
SHARED_WITH_GPU Pack<kCount> nan_unless_finite(const Pack<kCount>& pack) {
  return pack * Pack<kCount>::of(0);
}

template <uint32_t kCount>
SHARED_WITH_GPU Pack<kCount> zero_unless_finite(const Pack<kCount>& pack) {
  return each_lane([](float x) { return x * 0 == 0 ? x : 0; }, pack);
}

template <uint32_t kCount>
SHARED_WITH_GPU bool is_all_finite(const Pack<kCount>& pack) {
  const Pack<kCount> marks = nan_unless_finite(pack);
  float sum = 0;
  UNROLLED for (uint32_t lane = 0; lane < kCount; ++lane) sum += marks.lanes[lane];
  return sum == 0;
}

// Divides by way of the reciprocal. A Newton step makes the quotient exact where it can be, so that
// x / x is 1.
template <uint32_t kCount>
SHARED_WITH_GPU Pack<kCount> divide(const Pack<kCount>& dividend, const Pack<kCount>& divisor,
                                    [[maybe_unused]] const Pack<kCount>& reciprocal) {
#ifdef __CUDACC__
  const Pack<kCount> rough = dividend * reciprocal;
  return (dividend - divisor * rough) * reciprocal + rough;
#else
  return dividend / divisor;
#endif
}

// -log10(x), and NaN unless x is above 0 and finite.
template <uint32_t kCount>
SHARED_WITH_GPU Pack<kCount> absorbance_of(const Pack<kCount>& pack) {
#ifdef __CUDACC__
  const Pack<kCount> result = each_lane([](float x) { return -log10f(x); }, pack);
  return result + nan_unless_finite(result);
#else
  // x = 2^exponent * m, with m from sqrt(1/2) to sqrt(2), and ln(m) = 2 atanh((m - 1) / (m + 1)).
  using Floats = Pack<kCount>::Floats;
  using Integers = Pack<kCount>::Integers;
  constexpr int32_t kRootOfHalf = 0x3F3504F3;
  const Floats x = pack.lanes;
  const Integers is_subnormal = x < 0x1p-126F;
  const Integers bits =
      (__builtin_bit_cast(Integers, is_subnormal ? x * 0x1p24F : x) & INT32_MAX) - kRootOfHalf;
  const Floats exponent = __builtin_convertvector((bits >> 23) - (is_subnormal & 24), Floats);
  const auto m = __builtin_bit_cast(Floats, (bits & 0x7FFFFF) + kRootOfHalf);
  const Floats s = (m - 1) / (m + 1);
  const Floats s2 = s * s;
  const Floats series = ((0.09650988F * s2 + 0.12408414F) * s2 + 0.17371779F) * s2 + 0.28952965F;
  // log10(2) is split in two, so that the exponent's product with the larger part is exact.
  const Floats small = s * 0.868588964F + (s * s2 * series + exponent * 4.6050390e-6F);
  Pack<kCount> result;
  result.lanes = x > 0 ? exponent * -0.301025390625F - small + x * 0 : NAN - Floats{};
  return result;
#endif
}

}  // namespace cuvis_cuda::impl
