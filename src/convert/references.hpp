#pragma once

#include "convert/plan.hpp"

namespace cuvis_cuda::impl {

struct GivenReferences {
  std::shared_ptr<Buffer> dark;
  std::shared_ptr<Buffer> white;
  bool always_averages = false;
};

// Checks the references against the scene and each other, and sets the arithmetic's to copies on
// the device that lie as the target does.
void prepare_references(const GivenReferences& given, Device& device, const ImageDescription& scene,
                        const Selection& selection, const Geometry& target,
                        const HostProgress& progress, Arithmetic& arithmetic);

// Throws if a source has other wavelengths than a reference.
void require_references_fit(const ImageDescription& source, const Arithmetic& arithmetic);

}  // namespace cuvis_cuda::impl
