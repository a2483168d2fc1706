#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "cuda/peer.hpp"
#include "cuda/stream.hpp"
#include "memory/backends/backend.hpp"

namespace cuvis_cuda::impl {

// An exportable CUDA memory pool, created here or imported, with the GPUs that have access to it.
class Pool : Immovable {
 public:
  using Handle = DriverHandle<CUmemoryPool, &Driver::cuMemPoolDestroy>;

  Pool(Gpu& owner, Handle handle, std::shared_ptr<const FileDescriptor> file);

  ~Pool();

  // Takes ownership of a repeated import of this pool. Each import needs its own cuMemPoolDestroy,
  // which the driver refuses while any pointer is imported, so the destructor makes those calls.
  void adopt_duplicate(Handle same);

  CUmemoryPool handle() const { return handle_.get(); }
  const std::shared_ptr<const FileDescriptor>& file() const { return file_; }

  // Grants are counted per GPU: access ends when the last one is revoked.
  void set_access(const Gpu& gpu, bool allowed);

  // Both are synchronous, and leave no work pending on a stream.
  Address allocate(uint64_t size);
  void free(Address address) noexcept;

 private:
  Gpu& owner_;
  Handle handle_;
  uint64_t duplicates_ = 0;
  Stream stream_;
  std::shared_ptr<const FileDescriptor> file_;
  std::mutex mutex_;
  std::map<const Gpu*, unsigned> accessors_;
  std::optional<PeerSubscription> peers_;
};

// Creates a pool and exports it.
std::shared_ptr<Pool> create_pool(Gpu& gpu);
// Exports a pool that the host program created.
std::shared_ptr<const FileDescriptor> export_pool(CUmemoryPool pool);

}  // namespace cuvis_cuda::impl
