#pragma once

#include "convert/steps/linear_map.hpp"

// The weights of the built-in linear steps, as cuvis_cuda/steps.h defines them. Wavelengths are in
// nanometres, and in any order.
namespace cuvis_cuda::impl {

LinearMap binning(uint64_t bands, uint64_t window);

LinearMap savitzky_golay(uint64_t bands, uint64_t window, uint64_t order, uint64_t derivative);

// Linear interpolation. Beyond its ends the spectrum is level.
LinearMap interpolation(std::span<const double> from, std::span<const double> to);

// `fwhm` is empty, or has a width for each of `to`. Throws for a wavelength out of range.
LinearMap resampling(std::span<const double> from, std::span<const double> to,
                     std::span<const double> fwhm);

// From reflectance to linear sRGB, where `unit` in all bands gives white. Throws unless the bands
// cover most of the visible range.
LinearMap linear_srgb(std::span<const double> wavelengths, double unit);

}  // namespace cuvis_cuda::impl
