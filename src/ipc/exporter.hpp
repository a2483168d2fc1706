#pragma once

#include "ipc/registry.hpp"

namespace cuvis_cuda::impl {

// Importers are handed the description as it is.
std::shared_ptr<Export> export_buffer(const std::shared_ptr<Buffer>& buffer, int backend,
                                      std::string description);

}  // namespace cuvis_cuda::impl
