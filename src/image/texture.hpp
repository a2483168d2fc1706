#pragma once

#include "cuda/module.hpp"
#include "memory/buffer.hpp"

namespace cuvis_cuda::impl {

// Binds a whole buffer as texels of `channels` elements of a cuvis_cuda_format_t.
void bind_texture(const Texture& texture, std::shared_ptr<Buffer> buffer, int32_t format,
                  int channels);

}  // namespace cuvis_cuda::impl
