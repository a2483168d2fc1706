#pragma once

#include <string>

#include "cuvis_cuda/ipc.h"
#include "ipc/descriptor.hpp"
#include "memory/buffer.hpp"

namespace cuvis_cuda::impl {

// An opened descriptor: the mapped memory, and its description in serialized form.
struct Import {
  Buffer::Parts parts;
  std::string description;  // as it was given to export_buffer()
  bool from_vendor_sdk = false;
};

Import open_descriptor(const Descriptor& descriptor, const cuvis_cuda_open_options_t& options);

}  // namespace cuvis_cuda::impl
