#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <optional>

#include "memory/block.hpp"

namespace cuvis_cuda::impl {

// Which thread destroys a block that the GPU has already finished with. The driver's frees may wait
// for all streams, which a caller who frees on one stream does not expect, so those blocks go to
// the background thread.
enum class Disposal : uint8_t { kHere, kInBackground };

// A device's cache of freed blocks. Blocks are kept for reuse up to a limit, and the others are
// destroyed once their fences have passed.
class Recycler : Immovable {
 public:
  explicit Recycler(uint64_t device_memory);

  // Returns a cached block whose fences have passed, if there is one. It waits for the GPU only if
  // the blocks that await destruction exceed an eighth of the device's memory.
  std::optional<Block> take(const Backend& backend, uint64_t size);
  void keep(Block block, Disposal disposal);
  void destroy(Block block, Disposal disposal);

  void set_limit(uint64_t bytes);
  // Empties the cache, and waits until all freed blocks have been destroyed.
  void trim();

  uint64_t limit() const { return limit_; }
  uint64_t cached_bytes() const { return cached_bytes_; }

 private:
  std::optional<Block> take_idle(const Backend& backend, uint64_t size);
  void shrink_to(uint64_t bytes, Disposal disposal);

  const uint64_t max_backlog_;
  std::atomic<uint64_t> limit_;
  std::atomic<uint64_t> cached_bytes_ = 0;
  std::atomic<uint64_t> backlog_bytes_ = 0;
  std::mutex mutex_;
  std::list<Block> blocks_;  // newest first
};

}  // namespace cuvis_cuda::impl
