#pragma once

#include <optional>

#include "geometry/description.hpp"

// Which value stands for no-data in an image, and in a result.
namespace cuvis_cuda::impl {

// Returns the image's `data ignore value`, rounded to its format: a float32 holds -9999.9 only
// approximately. Returns nullopt if there is no such key, or if an integer format cannot represent
// the value. In a float image that has the key, NaN is no-data too. Throws for a list of different
// numbers.
std::optional<double> no_data_of(const ImageDescription& image);
// As no_data_of(), but takes the first number of a list and never throws.
std::optional<double> first_no_data_of(const ImageDescription& image);

// Whether two no-data values are the same. Unlike with ==, NaN is the same as NaN.
bool is_same_no_data(std::optional<double> one, std::optional<double> other);

// Returns the `data ignore value` for a lossless copy of the image in a wider format, where the
// rounded value must be spelled out. Empty if the image's own key is still exact.
Metadata no_data_key_when_widened(const ImageDescription& image);

// Returns the value that stands for no-data in a computed result with this clamp: NaN, or an end of
// an integer format's range. It does not depend on the source, so all frames of a channel have the
// same marker.
double no_data_marker(int32_t format, double minimum, double maximum);

}  // namespace cuvis_cuda::impl
