#include "memory/backends/backend.hpp"

namespace cuvis_cuda::impl {

const Backend& backend_with(int id) {
  for (const Backend* backend :
       {&vmm_backend(), &pool_backend(), &legacy_backend(), &host_backend()}) {
    if (backend->id() == id) return *backend;
  }
  fail(CUVIS_CUDA_ERROR_ARGUMENT,
       "{} is not a backend; use AUTO (0), POOL (1), LEGACY (2), VMM (3) or HOST (4)", id);
}

}  // namespace cuvis_cuda::impl
