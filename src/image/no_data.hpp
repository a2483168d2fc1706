#pragma once

#include <optional>

#include "geometry/description.hpp"

// Which value stands for no-data in an image, and in a result.
namespace cuvis_cuda::impl {

// The image's `data ignore value` as its elements hold it: a float32 holds -9999.9 only roughly.
// Nothing if there is no such key, or if an integer format lacks the value. In a float image that
// has the key, NaN is no-data too. Throws for a list of different numbers.
std::optional<double> no_data_of(const ImageDescription& image);
// The same, but of a list it takes the first number.
std::optional<double> first_no_data_of(const ImageDescription& image);

// Whether two no-data values are the same. Unlike with ==, NaN is the same as NaN.
bool is_same_no_data(std::optional<double> one, std::optional<double> other);

// The key for an exact copy of the image in a wider format. Empty if its own key still fits.
Metadata no_data_key_when_widened(const ImageDescription& image);

// What no-data becomes in a computed result with this clamp: NaN, or an end of an integer format's
// range. It does not depend on the source, so all of a channel's frames have the same.
double no_data_marker(int32_t format, double minimum, double maximum);

}  // namespace cuvis_cuda::impl
