#include "cuda/owned.hpp"
#include "memory/backends/backend.hpp"
#include "memory/backends/private_allocation.hpp"
#include "os/process.hpp"
#include "os/shared_memory.hpp"

namespace cuvis_cuda::impl {
namespace {

class HostAllocation : public Allocation {
 public:
  HostAllocation(NativeHandle handle, bool writable)
      : handle_(std::move(handle)), mapping_(*handle_.file, handle_.size, writable) {}
  explicit HostAllocation(uint64_t size)
      : HostAllocation(
            {.file = std::make_shared<FileDescriptor>(create_shared_memory(size)), .size = size},
            true) {}

  AddressRange range() const override { return {address_of(mapping_.data()), handle_.size}; }
  NativeHandle share() override { return handle_; }
  bool drop_file() override { return std::exchange(handle_.file, nullptr) != nullptr; }

 protected:
  std::byte* data() const { return mapping_.data(); }

 private:
  NativeHandle handle_;
  SharedMapping mapping_;
};

// Registered rather than allocated by the driver, so that it can be shared like other host memory.
// It has its file from the start, since pages cannot move while a GPU may be using them.
class PinnedAllocation : public HostAllocation {
 public:
  PinnedAllocation(Gpu& gpu, uint64_t size) : HostAllocation(size), registration_(gpu.context()) {
    const ContextGuard guard(gpu);
    driver().cuMemHostRegister(data(), size, CU_MEMHOSTREGISTER_PORTABLE);
    *registration_.out() = data();
  }

 private:
  Owned<void*, &Driver::cuMemHostUnregister> registration_;
};

class HostBackend : public Backend {
 public:
  int id() const override { return CUVIS_CUDA_IPC_BACKEND_HOST; }
  std::string_view name() const override { return "HOST"; }
  bool can_write_protect() const override { return true; }
  void require_support(Gpu* /*gpu*/) const override {}
  uint64_t granularity(Gpu* /*gpu*/) const override { return page_size(); }

  std::unique_ptr<Allocation> allocate(Gpu* /*gpu*/, uint64_t size) const override {
    return std::make_unique<HostAllocation>(size);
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
    return std::make_unique<PinnedAllocation>(*gpu, size);
  }
};

}  // namespace

const Backend& host_backend() { return per_process<HostBackend>(); }

const Backend& private_host_backend() { return per_process<PrivateHostBackend>(); }

const Backend& pinned_backend() { return per_process<PinnedBackend>(); }

}  // namespace cuvis_cuda::impl
