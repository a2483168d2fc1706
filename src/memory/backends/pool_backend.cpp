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

// An exported pool never returns memory to the system, so each GPU's pool is destroyed with its
// last allocation.
std::shared_ptr<Pool> own_pool(Gpu& gpu) {
  auto& pools = per_process<WeakMap<const Gpu*, Pool>>();
  if (auto pool = pools.find(&gpu)) return pool;
  return pools.insert(&gpu, create_pool(gpu));
}

// An allocation from this library's pool.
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

// An allocation that the host program made from its own pool.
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

// The process's imported pools and pointers. The driver returns the same handle for every import of
// a pool, and the same address for every import of a pointer, which it unmaps at the first free. So
// imports share these objects, and create and destroy them under one lock.
struct Imports {
  std::mutex mutex;
  WeakMap<CUmemoryPool, Pool> pools;
  WeakMap<Address, void> pointers;
};

// An allocation imported from another process's pool.
class ImportedFromPool : public Allocation {
 public:
  ImportedFromPool(NativeHandle handle, Gpu& accessor)
      : handle_(std::move(handle)), accessor_(accessor) {}

  // Separate from the constructor, so that the destructor cleans up after a partial failure.
  void import_from(Gpu& owner) {
    auto& imports = per_process<Imports>();
    const ContextGuard guard(accessor_);
    const std::lock_guard lock(imports.mutex);
    import_pool(imports, owner);
    handle_.file = pool_->file();
    pool_->set_access(accessor_, true);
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
      if (has_access_) pool_->set_access(accessor_, false);
    } catch (const Error& error) {
      log_warning(
          format_text("device {} keeps access to a pool: {}", accessor_.ordinal(), error.what()));
    }
    pool_.reset();
  }

  AddressRange range() const override { return {address_, handle_.size}; }
  NativeHandle share() override { return handle_; }

 private:
  void import_pool(Imports& imports, Gpu& owner) {
    Pool::Handle handle(accessor_.context());
    handle_.file->lend([&](int fd) {
      driver().cuMemPoolImportFromShareableHandle(handle.out(),
                                                  pointer_to(static_cast<Address>(fd)),
                                                  CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0);
    });
    CUmemoryPool imported = handle.get();
    pool_ = imports.pools.find(imported);
    if (pool_) {
      pool_->adopt_duplicate(std::move(handle));
      return;
    }
    pool_ = imports.pools.insert(imported,
                                 std::make_shared<Pool>(owner, std::move(handle), handle_.file));
  }

  NativeHandle handle_;
  Gpu& accessor_;
  std::shared_ptr<Pool> pool_;
  bool has_access_ = false;
  Address address_ = 0;
  std::shared_ptr<void> pointer_;
};

// The POOL backend: CUDA's stream-ordered allocator.
class PoolBackend : public Backend {
 public:
  int id() const override { return CUVIS_CUDA_IPC_BACKEND_POOL; }
  std::string_view name() const override { return "POOL"; }
  // Importing a larger pointer overruns a buffer on the driver's stack.
  uint64_t max_size() const override { return 4 * kGiB; }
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
                                   const ImportTarget& target) const override {
    auto allocation = std::make_unique<ImportedFromPool>(handle, *target.accessor);
    allocation->import_from(*target.owner);
    return allocation;
  }
};

}  // namespace

const Backend& pool_backend() { return per_process<PoolBackend>(); }

std::unique_ptr<Allocation> borrow_pool(Gpu& gpu, AddressRange range, CUmemoryPool pool) {
  return std::make_unique<BorrowedFromPool>(gpu, range, pool);
}

}  // namespace cuvis_cuda::impl
