#pragma once

#include <array>
#include <mutex>
#include <optional>

#include "memory/backends/backend.hpp"

namespace cuvis_cuda::impl {

// Which backends work on one device. Drivers claim more than they can do, so each is tried once.
class BackendChoice : Immovable {
 public:
  explicit BackendChoice(Gpu* gpu) : gpu_(gpu) {}

  // Empty if it works.
  std::string reason_against(const Backend& backend);
  // Throws the reason unless the backend, or for AUTO any, can allocate and export here.
  void require(int requested);
  const Backend& choose(int requested, uint64_t size);

 private:
  std::vector<const Backend*> candidates() const;

  Gpu* gpu_;
  std::mutex mutex_;
  std::array<std::optional<std::string>, CUVIS_CUDA_IPC_BACKEND_HOST + 1> verdicts_;
};

void require_within_limit(const Backend& backend, uint64_t size);

}  // namespace cuvis_cuda::impl
