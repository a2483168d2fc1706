#include "memory/backends/backend_choice.hpp"

#include "base/log.hpp"

namespace cuvis_cuda::impl {

// VMM opens fastest, maps read-only, and alone is promised to outlive its exporter.
std::vector<const Backend*> BackendChoice::candidates() const {
  if (gpu_ == nullptr) return {&private_host_backend()};
  return {&vmm_backend(), &pool_backend(), &legacy_backend()};
}

std::string BackendChoice::reason_against(const Backend& backend) {
  if ((gpu_ == nullptr) != (backend.id() == CUVIS_CUDA_IPC_BACKEND_HOST)) {
    return gpu_ == nullptr
               ? format_text("{} needs a GPU, and this is the host device", backend.name())
               : format_text("HOST is for the host device, and this is GPU {}", gpu_->ordinal());
  }
  if (gpu_ == nullptr) return "";
  gpu_->context();  // its failure says nothing about one backend
  const std::lock_guard lock(mutex_);
  auto& verdict = verdicts_[static_cast<size_t>(backend.id())];
  if (verdict) return *verdict;
  try {
    backend.require_support(gpu_);
    backend.allocate(gpu_, backend.granularity(gpu_))->share();
    return verdict.emplace();
  } catch (const Error& error) {
    const bool is_final = error.kind() == CUVIS_CUDA_ERROR_NOT_AVAILABLE;
    if (!is_final && error.kind() != CUVIS_CUDA_ERROR_DRIVER) throw;
    std::string reason = format_text("{} is not available on device {}: {}", backend.name(),
                                     gpu_->ordinal(), error.what());
    if (is_final) verdict = reason;
    log_info(reason);
    return reason;
  }
}

void BackendChoice::require(int requested) {
  std::string reasons;
  for (const Backend* backend : requested == CUVIS_CUDA_IPC_BACKEND_AUTO
                                    ? candidates()
                                    : std::vector{&backend_with(requested)}) {
    const std::string reason = reason_against(*backend);
    if (reason.empty()) return;
    reasons += (reasons.empty() ? "" : "; ") + reason;
  }
  throw Error(CUVIS_CUDA_ERROR_NOT_AVAILABLE, reasons);
}

const Backend& BackendChoice::choose(int requested, uint64_t size) {
  if (requested != CUVIS_CUDA_IPC_BACKEND_AUTO) {
    require(requested);
    require_within_limit(backend_with(requested), size);
    return backend_with(requested);
  }
  for (const Backend* backend : candidates()) {
    if (size <= backend->largest_size() && reason_against(*backend).empty()) return *backend;
  }
  // Where nothing can be shared, plain device memory still serves this process.
  return legacy_backend();
}

void require_within_limit(const Backend& backend, uint64_t size) {
  if (size > backend.largest_size()) {
    fail(CUVIS_CUDA_ERROR_LIMIT,
         "{} holds at most {} GiB in a buffer, not {} bytes; use VMM or AUTO", backend.name(),
         backend.largest_size() / kGiB, grouped(size));
  }
}

}  // namespace cuvis_cuda::impl
