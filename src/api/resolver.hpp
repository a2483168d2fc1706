#pragma once

#include <memory>

#include "cuvis_cuda.h"
#include "memory/buffer.hpp"

namespace cuvis_cuda::impl {

void set_resolver(cuvis_cuda_resolver_t resolver, void* user);

// The image under a key, of this library's measurement or an embedding SDK's.
std::shared_ptr<Buffer> find_image(CUVIS_MESU measurement, const char* key);

}  // namespace cuvis_cuda::impl
