#pragma once

#include <span>
#include <vector>

#include "cuvis_cuda/channel.h"
#include "image/measurement.hpp"

// What a received frame or window carries. Each function takes any part of one, and throws for
// other memory.
namespace cuvis_cuda::impl {

// Unlike the others, this takes any memory.
bool is_window(const Buffer& buffer);
cuvis_cuda_frame_info_t frame_info_of(const Buffer& frame);
cuvis_cuda_frame_info_t line_info_of(const Buffer& frame, uint64_t line);
// Writes the timestamps of the first lines.
void read_timestamps(const Buffer& frame, std::span<uint64_t> timestamps);
// The cube comes first.
std::vector<KeyedImage> images_of_frame(const Buffer& frame);

}  // namespace cuvis_cuda::impl
