#include "memory/backends/pool.hpp"

#include "memory/backends/backend.hpp"

namespace cuvis_cuda::impl {

Pool::Pool(Gpu& owner, Handle handle, std::shared_ptr<const FileDescriptor> file)
    : owner_(owner),
      handle_(std::move(handle)),
      stream_(create_stream(handle_.context())),
      file_(std::move(file)) {
  peers_.emplace(owner, [this](const Gpu& peer, bool allowed) { set_access(peer, allowed); });
}

Pool::~Pool() {
  peers_.reset();
  const ContextGuard guard(handle_.context(), std::nothrow);
  for (; duplicates_ > 0; --duplicates_) driver().cuMemPoolDestroy.attempt(handle());
}

void Pool::adopt_duplicate(Handle same) {
  *same.out() = nullptr;
  ++duplicates_;
}

void Pool::set_access(const Gpu& gpu, bool allowed) {
  if (&gpu == &owner_) return;
  const std::lock_guard lock(mutex_);
  unsigned& count = accessors_[&gpu];
  if (!allowed && count > 0) --count;
  if (count == 0) {
    const CUmemAccessDesc access{gpu.location(), allowed ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE
                                                         : CU_MEM_ACCESS_FLAGS_PROT_NONE};
    driver().cuMemPoolSetAccess(handle(), &access, 1);
  }
  if (allowed) ++count;
}

Address Pool::allocate(uint64_t size) {
  const ContextGuard guard(handle_.context());
  Address address = 0;
  driver().cuMemAllocFromPoolAsync(&address, size, handle(), stream_.get());
  if (const CUresult result = driver().cuStreamSynchronize.attempt(stream_.get());
      result != CUDA_SUCCESS) {
    free(address);
    fail_driver("cuStreamSynchronize", result);
  }
  return address;
}

void Pool::free(Address address) noexcept {
  const ContextGuard guard(handle_.context(), std::nothrow);
  driver().cuMemFreeAsync.attempt(address, stream_.get());
  driver().cuStreamSynchronize.attempt(stream_.get());
}

// If a pool's first export finds no free file descriptor, every later export fails too, and the
// driver crashes when the pool is destroyed. So this and export_pool() check for descriptors first.
std::shared_ptr<Pool> create_pool(Gpu& gpu) {
  fail_if_out_of_descriptors("a shareable pool cannot be made");
  const ContextGuard guard(gpu);
  const CUmemPoolProps properties{.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                  .handleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                  .location = gpu.location()};
  Pool::Handle handle(gpu.context());
  driver().cuMemPoolCreate(handle.out(), &properties);
  std::shared_ptr<const FileDescriptor> file;
  try {
    file = export_as_file(driver().cuMemPoolExportToShareableHandle, handle.get());
  } catch (const Error& error) {
    // Another thread has used up the descriptors since the check. Leak the empty pool, since
    // destroying it would crash.
    if (error.kind() == CUVIS_CUDA_ERROR_SYSTEM) *handle.out() = nullptr;
    throw;
  }
  return std::make_shared<Pool>(gpu, std::move(handle), std::move(file));
}

std::shared_ptr<const FileDescriptor> export_pool(CUmemoryPool pool) {
  fail_if_out_of_descriptors("the memory's pool cannot be exported");
  return export_as_file(driver().cuMemPoolExportToShareableHandle, pool);
}

}  // namespace cuvis_cuda::impl
