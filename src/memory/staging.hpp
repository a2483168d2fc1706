#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <span>
#include <thread>

#include "base/bytes.hpp"
#include "cuda/stream.hpp"
#include "memory/workers.hpp"

namespace cuvis_cuda::impl {

// Each is called from many threads at once, with the chunk's offset in the transfer.
using ChunkSource = std::function<void(uint64_t offset, std::span<std::byte> chunk)>;
using ChunkSink = std::function<void(uint64_t offset, std::span<const std::byte> chunk)>;

// A GPU's pinned staging area: workers fill or empty some of its slots while others cross the link.
// Transfers take a slot for one chunk at a time, so a slow one does not hold up the rest.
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

  // Threads that meet inside the driver go to sleep, for ten times as long as the call takes.
  class SpinLock {
   public:
    void lock() {
      while (held_.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
    }
    void unlock() { held_.clear(std::memory_order_release); }

   private:
    std::atomic_flag held_;
  };

  void with_slot(const std::function<void(const Slot&)>& use);

  Gpu& gpu_;
  Stream stream_;
  Owned<void*, &Driver::cuMemFreeHost> memory_;
  SpinLock enqueuing_;
  std::mutex mutex_;
  std::condition_variable slot_returned_;
  std::deque<Slot> slots_;  // the one unused for longest first
};

// Made at first need, and kept.
Staging& staging_of(Gpu& gpu);

}  // namespace cuvis_cuda::impl
