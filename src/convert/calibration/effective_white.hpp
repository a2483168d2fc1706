#pragma once

#include "convert/plan.hpp"

namespace cuvis_cuda::impl {

// Whether the effective white differs from the white that was captured.
bool corrects_white(const WhiteTerms& terms);

// Returns the white that a perfect target would have given at the scene's exposure:
//
//   dark + (white - white_dark) / (reflectance * exposure_ratio)
//
// With it, the kernels' (raw - dark) / (white - dark) is the whole calibration. It has the layout
// of the captured white, and the given float format.
PreparedReference effective_white(const PreparedReference& dark, const WhiteTerms& terms,
                                  int32_t format, const ProgressCallback& progress);

}  // namespace cuvis_cuda::impl
