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

// Both references, and whether to average the lines even of one that has the scene's size.
struct GivenReferences {
  GivenReference dark;
  GivenReference white;
  bool always_averages = false;
};

// Checks the references against the scene and each other. Sets `arithmetic.dark` and `.white` to
// copies on the device that have the target's crop, bands and layout.
void prepare_references(const GivenReferences& given, Device& device, const ImageDescription& scene,
                        const Selection& selection, const Geometry& target,
                        const ProgressCallback& progress, Arithmetic& arithmetic);

// Throws if a source has other wavelengths than a reference.
void require_references_fit(const ImageDescription& source, const Arithmetic& arithmetic);

}  // namespace cuvis_cuda::impl
