#pragma once

#include "cuvis_cuda.h"

// What the channel tests and their other process agree on.
namespace test {

// A bound on what must happen, and a wait for what must not.
constexpr int kLong = 30000;
constexpr int kShort = 20;

constexpr uint64_t kFrameBytes = 5 * 3 * 7 * 2;
constexpr cuvis_cuda_image_description_t kFrame{sizeof kFrame, 5, 3, 7, CUVIS_CUDA_FORMAT_UINT16};

}  // namespace test
