#pragma once

#include "image/convert/pass.hpp"

namespace cuvis_cuda::impl {

struct GivenReferences {
  std::shared_ptr<Buffer> dark;
  std::shared_ptr<Buffer> white;
  bool always_averages = false;
};

// Checks the references against the scene, and sets the arithmetic's to copies on the device that
// lie as the target does.
void prepare_references(const GivenReferences& given, Device& device, const Geometry& scene,
                        const Selection& selection, const Geometry& target, Arithmetic& arithmetic);

}  // namespace cuvis_cuda::impl
