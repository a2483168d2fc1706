#include "memory/backends/host_allocation.hpp"
#include "memory/backends/private_allocation.hpp"
#include "os/process.hpp"

namespace cuvis_cuda::impl {
namespace {

class HostBackend : public Backend {
 public:
  int id() const override { return CUVIS_CUDA_IPC_BACKEND_HOST; }
  std::string_view name() const override { return "HOST"; }
  bool can_write_protect() const override { return true; }
  void require_support(Gpu* /*gpu*/) const override {}
  uint64_t granularity(Gpu* /*gpu*/) const override { return page_size(); }

  std::unique_ptr<Allocation> allocate(Gpu* /*gpu*/, uint64_t size) const override {
    return std::make_unique<HostAllocation>(create_shared_memory(size), size);
  }

  std::unique_ptr<Allocation> open(const NativeHandle& handle,
                                   const ImportTarget& placement) const override {
    return std::make_unique<HostAllocation>(handle, !placement.write_protected);
  }
};

class PrivateHostBackend : public HostBackend {
 public:
  std::unique_ptr<Allocation> allocate(Gpu* /*gpu*/, uint64_t size) const override {
    return allocate_private(size);
  }
};

class PinnedBackend : public HostBackend {
 public:
  std::unique_ptr<Allocation> allocate(Gpu* gpu, uint64_t size) const override {
    auto allocation = std::make_unique<HostAllocation>(create_shared_memory(size), size);
    allocation->pin(*gpu);
    return allocation;
  }
};

}  // namespace

const Backend& host_backend() { return per_process<HostBackend>(); }

const Backend& private_host_backend() { return per_process<PrivateHostBackend>(); }

const Backend& pinned_backend() { return per_process<PinnedBackend>(); }

}  // namespace cuvis_cuda::impl
