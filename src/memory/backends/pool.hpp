#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "cuda/peer.hpp"
#include "cuda/stream.hpp"
#include "memory/backends/backend.hpp"

namespace cuvis_cuda::impl {

// A shareable memory pool, made here or imported, and the GPUs that may reach it.
class Pool : Immovable {
 public:
  using Handle = Owned<CUmemoryPool, &Driver::cuMemPoolDestroy>;

  Pool(Gpu& home, Handle handle, std::shared_ptr<const FileDescriptor> file);

  ~Pool();

  // Takes over another import of this pool. Each needs a destroy of its own, which the driver
  // refuses while any pointer is imported.
  void absorb(Handle same);

  CUmemoryPool handle() const { return handle_.get(); }
  const std::shared_ptr<const FileDescriptor>& file() const { return file_; }

  // Calls for one GPU are counted: it keeps its access until the last of them is undone.
  void set_access(const Gpu& gpu, bool allowed);

  // Neither leaves anything pending on a stream.
  Address allocate(uint64_t size);
  void free(Address address) noexcept;

 private:
  Gpu& home_;
  Handle handle_;
  uint64_t absorbed_ = 0;
  Stream stream_;
  std::shared_ptr<const FileDescriptor> file_;
  std::mutex mutex_;
  std::map<const Gpu*, unsigned> accessors_;
  std::optional<PeerSubscription> peers_;
};

// A new pool, already exported.
std::shared_ptr<Pool> create_pool(Gpu& gpu);
// For a pool of the program's.
std::shared_ptr<const FileDescriptor> export_pool(CUmemoryPool pool);

}  // namespace cuvis_cuda::impl
