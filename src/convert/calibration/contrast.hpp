#pragma once

#include "convert/calibration/reference.hpp"

namespace cuvis_cuda::impl {

// Throws if white is hardly ever brighter than dark. Both have the width and bands of `scene`.
void require_white_above_dark(const ReferenceLines& dark, const ReferenceLines& white,
                              const Geometry& scene, const ProgressCallback& progress);

}  // namespace cuvis_cuda::impl
