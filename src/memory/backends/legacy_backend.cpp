#include <bit>
#include <mutex>
#include <optional>

#include "cuda/owned.hpp"
#include "cuda/peer.hpp"
#include "memory/backends/backend.hpp"
#include "os/process.hpp"

namespace cuvis_cuda::impl {
namespace {

class BorrowedLegacy : public GpuAllocation {
 public:
  using GpuAllocation::GpuAllocation;

 private:
  NativeHandle export_handle(CUcontext /*context*/) override {
    CUipcMemHandle handle{};
    driver().cuIpcGetMemHandle(&handle, range().start);
    return {.opaque = std::bit_cast<decltype(NativeHandle::opaque)>(handle), .size = range().size};
  }
};

class OwnLegacy : public BorrowedLegacy {
 public:
  using Memory = Owned<CUdeviceptr, &Driver::cuMemFree>;

  OwnLegacy(Gpu& gpu, Memory memory, uint64_t size)
      : BorrowedLegacy(gpu, {memory.get(), size}), memory_(std::move(memory)) {}

 private:
  Memory memory_;
};

// The driver counts the opens of one handle, but fails one that meets another open or a close.
struct ImportLock : std::mutex {};

class ImportedLegacy : public Allocation {
 public:
  ImportedLegacy(Gpu& home, Gpu& onto, NativeHandle handle)
      : handle_(std::move(handle)), memory_(onto.context()) {
    // Left to the driver, the access would end with this import, though the caller had enabled it.
    if (&onto != &home) access_.emplace(onto, home);
    const ContextGuard guard(onto);
    const CUresult result = open();
    if (result == CUDA_ERROR_INVALID_CONTEXT) {
      fail(CUVIS_CUDA_ERROR_NOT_AVAILABLE,
           "the driver opens no LEGACY handle whose exporter has this process's pid ({}), even in "
           "another container; export through VMM or POOL",
           this_pid());
    }
    if (result == CUDA_ERROR_INVALID_HANDLE) {
      fail(CUVIS_CUDA_ERROR_ENDED,
           "the driver knows no such LEGACY handle: its export has ended, or the descriptor is "
           "damaged");
    }
    if (result != CUDA_SUCCESS) fail_driver("cuIpcOpenMemHandle", result);
    const AddressRange whole = allocation_around(memory_.get());
    handle_.size = whole.start + whole.size - memory_.get();
  }

  ~ImportedLegacy() override {
    const std::lock_guard lock(per_process<ImportLock>());
    const auto closed_here = std::move(memory_);
  }

  AddressRange range() const override { return {memory_.get(), handle_.size}; }
  NativeHandle share() override { return handle_; }

 private:
  CUresult open() {
    const std::lock_guard lock(per_process<ImportLock>());
    return driver().cuIpcOpenMemHandle.attempt(memory_.out(),
                                               std::bit_cast<CUipcMemHandle>(handle_.opaque),
                                               CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
  }

  NativeHandle handle_;
  std::optional<PeerGrant> access_;
  Owned<CUdeviceptr, &Driver::cuIpcCloseMemHandle> memory_;
};

class LegacyBackend : public Backend {
 public:
  int id() const override { return CUVIS_CUDA_IPC_BACKEND_LEGACY; }
  std::string_view name() const override { return "LEGACY"; }

  void require_support(Gpu* gpu) const override {
    if (gpu->attribute(CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING) == 0) {
      fail(CUVIS_CUDA_ERROR_NOT_AVAILABLE, "the driver reports no unified addressing");
    }
  }

  // Smaller allocations share a block, all of which an importer would map.
  uint64_t granularity(Gpu* /*gpu*/) const override { return 2 * kMiB; }

  std::unique_ptr<Allocation> allocate(Gpu* gpu, uint64_t size) const override {
    const ContextGuard guard(*gpu);
    OwnLegacy::Memory memory(gpu->context());
    driver().cuMemAlloc(memory.out(), size);
    return std::make_unique<OwnLegacy>(*gpu, std::move(memory), size);
  }

  std::unique_ptr<Allocation> open(const NativeHandle& handle,
                                   const ImportTarget& placement) const override {
    return std::make_unique<ImportedLegacy>(*placement.home, *placement.onto, handle);
  }
};

}  // namespace

const Backend& legacy_backend() { return per_process<LegacyBackend>(); }

std::unique_ptr<Allocation> borrow_legacy(Gpu& gpu, AddressRange range) {
  return std::make_unique<BorrowedLegacy>(gpu, range);
}

}  // namespace cuvis_cuda::impl
