#pragma once

#include <memory>

#include "convert/steps/pipeline.hpp"
#include "image/selection.hpp"

// What steps need to know of a source's description, and what they change in the result's.
namespace cuvis_cuda::impl {

SpectralBands selected_bands_of(const ImageDescription& source, const Selection& selection);

// The source's `reflectance scale factor`, or 1 if it has none that is usable.
double reflectance_unit_of(const ImageDescription& source);

// Describes the result of the steps, which has the given geometry. `selected` describes the crop
// and bands that go into them.
std::shared_ptr<const ImageDescription> describe_after_steps(const ImageDescription& selected,
                                                             const Pipeline& pipeline,
                                                             const Geometry& geometry);

// For a result whose values are scaled or calibrated, and so are no longer a class map's indices.
std::shared_ptr<const ImageDescription> without_classes(
    std::shared_ptr<const ImageDescription> result);

// Throws if a target names other classes than the result does.
void require_same_classes(const ImageDescription& result, const ImageDescription& target);

}  // namespace cuvis_cuda::impl
