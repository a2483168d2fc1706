#pragma once

#include "ipc/registry.hpp"

namespace cuvis_cuda::impl {

// Exports a buffer, or returns its live export for that backend. A buffer that the backend cannot
// share in place is exported as a snapshot. Importers receive `description` unchanged.
std::shared_ptr<Export> export_buffer(const std::shared_ptr<Buffer>& buffer, int backend,
                                      std::string description);

}  // namespace cuvis_cuda::impl
