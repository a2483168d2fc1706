#pragma once

#include "geometry/keys/metadata.hpp"
#include "io/tiff/metadata/place.hpp"

// An image's georeferencing as header keys, which a crop knows how to move.
namespace cuvis_cuda::impl::tiff {

Metadata keys_of(const Place& place);

// Appends to `lost` the name of each key that the result cannot express.
Place place_of(const Metadata& keys, std::vector<std::string>& lost);

// Whether the key is one of those that keys_of() can give.
bool is_place_key(std::string_view key);

}  // namespace cuvis_cuda::impl::tiff
