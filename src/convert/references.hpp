#pragma once

#include "convert/calibration/reference.hpp"

namespace cuvis_cuda::impl {

// All that the caller gives for a calibration. Each list is empty, or has one number for all bands,
// or one for each band of the scene.
struct GivenReferences {
  GivenReference dark;
  GivenReference white;
  GivenReference white_dark;
  std::vector<double> white_reflectance;
  std::optional<std::string> certificate_path;
  std::vector<double> exposure_ratio;
  bool always_averages = false;  // even the lines of a reference that has the scene's size
};

// Checks the references against the scene and each other. Sets `arithmetic.dark` and `.white` to
// copies on the device that have the target's crop, bands and layout. What `arithmetic` has already
// stays, unless it is given again.
void prepare_references(const GivenReferences& given, Device& device, const ImageDescription& scene,
                        const Selection& selection, const Geometry& target,
                        const ProgressCallback& progress, Arithmetic& arithmetic);

// Throws if a source has other wavelengths than a reference.
void require_references_fit(const ImageDescription& source, const Arithmetic& arithmetic);

// Throws if the source's header gives an exposure that the calibration does not account for.
void require_exposure_fits(const ImageDescription& source, const ImageDescription& planned,
                           const Arithmetic& arithmetic);

}  // namespace cuvis_cuda::impl
