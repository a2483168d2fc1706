#pragma once

#include "geometry/keys/lists.hpp"

// The keys that tie pixels to places, rewritten for an image whose corner is the former pixel
// (x, y), counted from 0. Each gives nothing for a value that it cannot read.
namespace cuvis_cuda::impl {

KeyValue map_info_from(std::string_view value, double x, double y);
KeyValue geo_points_from(std::string_view value, double x, double y);
KeyValue rpc_info_from(std::string_view value, double x, double y);

}  // namespace cuvis_cuda::impl
