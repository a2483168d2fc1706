#pragma once

#include "convert/plan.hpp"
#include "convert/source_file.hpp"

namespace cuvis_cuda::impl {

// A dark or white reference as the caller gives it: an image, a file, or neither.
struct GivenReference {
  std::shared_ptr<Buffer> image;
  std::optional<SourceFile> file;

  explicit operator bool() const { return image || file; }
};

struct GivenReferences {
  GivenReference dark;
  GivenReference white;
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
