#include <bit>

#include "base/log.hpp"
#include "base/weak_map.hpp"
#include "memory/backends/pool.hpp"
#include "os/process.hpp"

namespace cuvis_cuda::impl {
namespace {

// The pool must have been exported before.
NativeHandle share_pointer(AddressRange range, std::shared_ptr<const FileDescriptor> pool_file) {
  CUmemPoolPtrExportData pointer{};
  driver().cuMemPoolExportPointer(&pointer, range.start);
  return {std::move(pool_file), std::bit_cast<decltype(NativeHandle::opaque)>(pointer), range.size};
}

// An exported pool never shrinks, so a GPU's pool lives only as long as its allocations.
std::shared_ptr<Pool> own_pool(Gpu& gpu) {
  auto& pools = per_process<WeakMap<const Gpu*, Pool>>();
  if (auto pool = pools.find(&gpu)) return pool;
  return pools.insert(&gpu, create_pool(gpu));
}

class OwnFromPool : public GpuAllocation {
 public:
  OwnFromPool(Gpu& gpu, const std::shared_ptr<Pool>& pool, uint64_t size)
      : GpuAllocation(gpu, {pool->allocate(size), size}), pool_(pool) {}
  ~OwnFromPool() override { pool_->free(range().start); }

 private:
  NativeHandle export_handle(CUcontext /*context*/) override {
    return share_pointer(range(), pool_->file());
  }

  std::shared_ptr<Pool> pool_;
};

class BorrowedFromPool : public GpuAllocation {
 public:
  BorrowedFromPool(Gpu& gpu, AddressRange range, CUmemoryPool pool)
      : GpuAllocation(gpu, range), pool_(pool) {}

 private:
  NativeHandle export_handle(CUcontext /*context*/) override {
    return share_pointer(range(), export_pool(pool_));
  }

  CUmemoryPool pool_;
};

// The driver hands every importer of a pool the same handle, and of a pointer the same address,
// which it unmaps at the first free. So all imports share these, and begin and end under one lock.
struct Imports {
  std::mutex mutex;
  WeakMap<CUmemoryPool, Pool> pools;
  WeakMap<Address, void> pointers;
};

class ImportedFromPool : public Allocation {
 public:
  ImportedFromPool(NativeHandle handle, Gpu& onto) : handle_(std::move(handle)), onto_(onto) {}

  // Apart from the constructor, so that the destructor undoes an import that fails half-way.
  void import_from(Gpu& home) {
    auto& imports = per_process<Imports>();
    const ContextGuard guard(onto_);
    const std::lock_guard lock(imports.mutex);
    import_pool(imports, home);
    handle_.file = pool_->file();
    pool_->set_access(onto_, true);
    has_access_ = true;

    auto exported = std::bit_cast<CUmemPoolPtrExportData>(handle_.opaque);
    driver().cuMemPoolImportPointer(&address_, pool_->handle(), &exported);
    pointer_ = imports.pointers.find(address_);
    if (!pointer_) {
      pointer_ = imports.pointers.insert(
          address_, {pointer_to(address_),
                     [pool = pool_.get()](void* pointer) { pool->free(address_of(pointer)); }});
    }
    handle_.size = allocation_around(address_).size;
  }

  ~ImportedFromPool() override {
    const std::lock_guard lock(per_process<Imports>().mutex);
    pointer_.reset();
    try {
      if (has_access_) pool_->set_access(onto_, false);
    } catch (const Error& error) {
      log_warning(
          format_text("device {} keeps access to a pool: {}", onto_.ordinal(), error.what()));
    }
    pool_.reset();
  }

  AddressRange range() const override { return {address_, handle_.size}; }
  NativeHandle share() override { return handle_; }

 private:
  void import_pool(Imports& imports, Gpu& home) {
    Pool::Handle handle(onto_.context());
    handle_.file->lend([&](int number) {
      driver().cuMemPoolImportFromShareableHandle(handle.out(),
                                                  pointer_to(static_cast<Address>(number)),
                                                  CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0);
    });
    CUmemoryPool imported = handle.get();
    pool_ = imports.pools.find(imported);
    if (pool_) {
      pool_->absorb(std::move(handle));
      return;
    }
    pool_ = imports.pools.insert(imported,
                                 std::make_shared<Pool>(home, std::move(handle), handle_.file));
  }

  NativeHandle handle_;
  Gpu& onto_;
  std::shared_ptr<Pool> pool_;
  bool has_access_ = false;
  Address address_ = 0;
  std::shared_ptr<void> pointer_;
};

class PoolBackend : public Backend {
 public:
  int id() const override { return CUVIS_CUDA_IPC_BACKEND_POOL; }
  std::string_view name() const override { return "POOL"; }
  // Importing a larger pointer overruns a buffer on the driver's stack.
  uint64_t largest_size() const override { return 4 * kGiB; }
  uint64_t granularity(Gpu* /*gpu*/) const override { return 512; }

  void require_support(Gpu* gpu) const override {
    if (gpu->attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) == 0 ||
        (gpu->attribute(CU_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES) &
         CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR) == 0) {
      fail(CUVIS_CUDA_ERROR_NOT_AVAILABLE,
           "the driver reports no memory pools with file descriptors");
    }
  }

  std::unique_ptr<Allocation> allocate(Gpu* gpu, uint64_t size) const override {
    return std::make_unique<OwnFromPool>(*gpu, own_pool(*gpu), size);
  }

  std::unique_ptr<Allocation> open(const NativeHandle& handle,
                                   const ImportTarget& placement) const override {
    auto allocation = std::make_unique<ImportedFromPool>(handle, *placement.onto);
    allocation->import_from(*placement.home);
    return allocation;
  }
};

}  // namespace

const Backend& pool_backend() { return per_process<PoolBackend>(); }

std::unique_ptr<Allocation> borrow_pool(Gpu& gpu, AddressRange range, CUmemoryPool pool) {
  return std::make_unique<BorrowedFromPool>(gpu, range, pool);
}

}  // namespace cuvis_cuda::impl
