#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <span>

#include "base/bytes.hpp"
#include "cuda/stream.hpp"
#include "os/thread_pool.hpp"

namespace cuvis_cuda::impl {

// Each is called from many threads at once, with the chunk's offset in the transfer.
using ChunkSource = std::function<void(uint64_t offset, std::span<std::byte> chunk)>;
using ChunkSink = std::function<void(uint64_t offset, std::span<const std::byte> chunk)>;

// A GPU's pinned staging area: workers fill or empty some of its slots while others cross the link.
// A transfer holds a slot for one batch of chunks at a time, so a slow one does not stop the rest.
class Staging : Immovable {
 public:
  explicit Staging(Gpu& gpu);

  // Nothing on it ever waits for a caller's stream.
  CUstream stream() const { return stream_.get(); }

  // Returns when the last chunk is enqueued on stream().
  void write(Address target, uint64_t size, const ChunkSource& source, const Progress& progress);
  void read(Address source, uint64_t size, const ChunkSink& sink, const Progress& progress);

 private:
  struct Slot {
    std::byte* memory;
    Event last_use;
  };
  class Transfer;

  Slot take_slot();
  void give_back(Slot slot);

  Gpu& gpu_;
  Stream stream_;
  Owned<void*, &Driver::cuMemFreeHost> memory_;
  std::mutex mutex_;
  std::condition_variable slot_returned_;
  std::deque<Slot> slots_;  // the one unused for longest first
};

// Made at first need, and kept.
Staging& staging_of(Gpu& gpu);

}  // namespace cuvis_cuda::impl
