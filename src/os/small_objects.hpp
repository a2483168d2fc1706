#pragma once

#include <memory_resource>

namespace cuvis_cuda::impl {

// Keeps what is freed for reuse, so that the objects that come and go with each frame of a channel
// cost no allocation. The standard's synchronized pool would be half the cost of a receive.
std::pmr::memory_resource* small_objects();

}  // namespace cuvis_cuda::impl
