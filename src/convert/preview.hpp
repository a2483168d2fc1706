#pragma once

#include <memory>
#include <vector>

#include "memory/buffer.hpp"

namespace cuvis_cuda::impl {

// A picture of a cube, as cuvis_cuda_image_preview() describes it.
struct Preview {
  std::shared_ptr<Buffer> image;
  std::vector<uint64_t> bands;  // red, green and blue, or one for grey
};

Preview preview_of(const Buffer& image, uint64_t max_side, uint64_t max_pixels);

}  // namespace cuvis_cuda::impl
