#pragma once

#include "convert/kernel_params.hpp"
#include "geometry/elements.hpp"

// The per-element arithmetic of a conversion, which the GPU and CPU kernels share.
namespace cuvis_cuda::impl {

// Converts a value that is already clamped to the element's range. For an integer element, NaN
// becomes the no-data marker.
template <class Element, class Real>
SHARED_WITH_GPU Element from_real(Real value, uint32_t marker) {
  if constexpr (std::is_same_v<Element, Half>) {
    return to_half(static_cast<float>(value));
  } else if constexpr (std::is_floating_point_v<Element>) {
    return static_cast<Element>(value);
  } else {
    // Adding this constant makes the mantissa's last bit worth 1, so the sum's low bits are the
    // rounded integer.
    constexpr Real kRounder = sizeof(Real) == 4 ? 0x1.8p23 : 0x1.8p52;
    const auto bits = bit_cast_to<Bits<sizeof(Real)>>(value + kRounder);
    // NOLINTNEXTLINE(misc-redundant-expression)
    return value == value ? static_cast<Element>(bits) : static_cast<Element>(marker);
  }
}

// As from_real(), for a float and an element that needs double. A float cannot hold the limits of
// such an integer, so the value is clamped again.
template <class Element>
SHARED_WITH_GPU Element widened(float value, const KernelParams& params) {
  const auto [minimum, maximum] = params.wide_limits;
  const double raised = value < minimum ? minimum : value;
  return from_real<Element>(raised > maximum ? maximum : raised, params.marker);
}

template <class Real>
SHARED_WITH_GPU Real quotient(Real dividend, Real divisor) {
#ifdef __CUDACC__
  // An approximate reciprocal with one Newton step. The compiler's division branches for rare
  // operands, and would take longer than the memory traffic.
  if constexpr (sizeof(Real) == 4) {
    float reciprocal;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(divisor));
    const float rough = dividend * reciprocal;
    const float refined = fmaf(fmaf(-divisor, rough, dividend), reciprocal, rough);
    return isnan(refined) ? rough : refined;
  }
#endif
  return dividend / divisor;
}

template <class Real>
SHARED_WITH_GPU Real reflectance(Real raw, Real dark, Real white) {
  const Real span = white - dark;
  const Real ratio = quotient(raw - dark, span);
  return span > 0 ? ratio : 0;
}

template <class Real>
SHARED_WITH_GPU NoDataValues<Real> no_data_in(const KernelParams& params) {
  if constexpr (sizeof(Real) == 4) {
    return params.narrow_no_data;
  } else {
    return params.wide_no_data;
  }
}

// The two calibrations: raw - dark, and below, (raw - dark) / (white - dark). With kMarks, no-data
// in any input gives NaN, which the later steps preserve. The tests are joined by `|`, since `||`
// would branch for each element.
template <bool kMarks, class Real>
SHARED_WITH_GPU Real subtract_dark(Real raw, Real dark, const KernelParams& params) {
  const Real value = raw - dark;
  if constexpr (!kMarks) return value;
  const NoDataValues<Real> none = no_data_in<Real>(params);
  return (int{raw == none.source} | int{dark == none.dark}) != 0 ? Real{NAN} : value;
}

template <bool kMarks, class Real>
SHARED_WITH_GPU Real calibrate(Real raw, Real dark, Real white, const KernelParams& params) {
  const Real value = reflectance(raw, dark, white);
  if constexpr (!kMarks) return value;
  const NoDataValues<Real> none = no_data_in<Real>(params);
  const Real span = white - dark;
  const int is_nan = int{raw != raw} | int{span != span};  // NOLINT(misc-redundant-expression)
  const int is_none = int{raw == none.source} | int{dark == none.dark} | int{white == none.white};
  return (is_nan | is_none) != 0 ? Real{NAN} : value;
}

// Scales, offsets and clamps.
template <class Real>
SHARED_WITH_GPU Real scale_and_clamp(Real value, BandTerms<Real> terms,
                                     const KernelParams& params) {
  Limits<Real> limits{};
  if constexpr (sizeof(Real) == 4) {
    limits = params.narrow_limits;
  } else {
    limits = params.wide_limits;
  }
  const Real scaled = value * terms.scale + terms.offset;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  // These take half as many instructions as the portable code below, and also preserve NaN.
  if constexpr (sizeof(Real) == 4) {
    float clamped;
    asm("max.NaN.f32 %0, %1, %2;" : "=f"(clamped) : "f"(scaled), "f"(limits.minimum));
    asm("min.NaN.f32 %0, %0, %1;" : "+f"(clamped) : "f"(limits.maximum));
    return clamped;
  }
#endif
  const Real raised = scaled < limits.minimum ? limits.minimum : scaled;
  return raised > limits.maximum ? limits.maximum : raised;
}

}  // namespace cuvis_cuda::impl
