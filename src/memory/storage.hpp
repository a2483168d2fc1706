#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>

#include "cuvis_cuda/memory.h"
#include "memory/device.hpp"
#include "os/private_memory.hpp"
#include "os/process.hpp"

namespace cuvis_cuda::impl {

// An allocation as all processes know it. The id ends with its storage, so a recycled allocation
// has another.
struct SharedMemory {
  RandomId id{};
  Device* home = nullptr;
  NativeHandle handle;
};

// A block in use. Buffers and leases hold it, and the last of them hands it to the recycler; since
// that may run a caller's release callback, no reference is dropped under a lock.
class Storage : Immovable {
 public:
  struct Traits {
    cuvis_cuda_mem_origin_t origin = CUVIS_CUDA_MEM_ALLOCATED;
    bool pinned = false;
    bool write_protected = false;
    const void* part_of = nullptr;  // the object that private memory lies in
  };

  Storage(Device& device, Block block, Traits traits, std::optional<SharedMemory> shared = {});
  ~Storage();

  Device& device() const { return device_; }
  AddressRange range() const { return range_; }
  // Null if no backend can share it.
  const Backend* backend() const { return block_.backend; }
  const Traits& traits() const { return traits_; }

  // The first call copies private host memory into shared pages, at the same addresses.
  const SharedMemory& share();
  // Makes that first call wait while the caller writes to the memory.
  std::shared_lock<std::shared_mutex> hold_pages_in_place();
  void forbid_reuse();
  // Whether the two map one allocation, at whatever addresses.
  bool is_same_memory(Storage& other);

  // The memory stays until the work that is now on any stream, or on this one, has ended.
  void fence_contexts();
  void fence_stream(CUstream stream);
  bool have_fences_passed();

  void begin_lease();
  void end_lease();

 private:
  bool is_within_reach_of_gpus() const;
  void make_shareable();

  Device& device_;
  Traits traits_;
  AddressRange range_;
  std::atomic<bool> is_private_;
  std::shared_mutex pages_mutex_;
  std::optional<CopiedOnFork> unshared_pinned_;
  uint64_t fork_mark_ = fork_mark();  // from when its pages were first shared
  std::mutex mutex_;
  // Apart, since a fence may wait for the GPU, and the thread that grants leases must not.
  std::mutex fences_mutex_;
  Block block_;
  std::optional<SharedMemory> shared_;
  bool reusable_;
  Disposal disposal_ = Disposal::kHere;
  uint64_t leases_ = 0;
  ScopedByteCount leased_;
};

// Keeps memory that another storage of this process holds.
class LocalKeepAlive : public KeepAlive {
 public:
  explicit LocalKeepAlive(std::shared_ptr<Storage> storage) : storage_(std::move(storage)) {}
  void forbid_reuse() override { storage_->forbid_reuse(); }

 private:
  std::shared_ptr<Storage> storage_;
};

// On the host device AUTO gives private memory, and HOST memory that is shared from the start.
std::shared_ptr<Storage> allocate_storage(Device& device, uint64_t size, int backend);
// Host memory, page-locked if it is for a GPU.
std::shared_ptr<Storage> allocate_pinned_storage(Device& for_device, uint64_t size);

}  // namespace cuvis_cuda::impl
