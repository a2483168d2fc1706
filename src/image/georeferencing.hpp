#pragma once

#include "geometry/keys/lists.hpp"

// Each function rewrites the value of one georeferencing key for a crop that starts at pixel (x,
// y), counted from 0. It returns nullopt for a value that it cannot parse.
namespace cuvis_cuda::impl {

KeyValue map_info_from(std::string_view value, double x, double y);
KeyValue geo_points_from(std::string_view value, double x, double y);
KeyValue rpc_info_from(std::string_view value, double x, double y);

}  // namespace cuvis_cuda::impl
