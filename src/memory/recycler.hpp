#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <optional>

#include "memory/block.hpp"

namespace cuvis_cuda::impl {

// Where a block is destroyed if the GPU has already finished with it. The driver's frees may wait
// for all streams, which a caller who named one stream does not expect.
enum class Disposal : uint8_t { kHere, kInBackground };

// A device's freed blocks: kept for reuse up to a bound, and otherwise destroyed once their fences
// have passed.
class Recycler : Immovable {
 public:
  explicit Recycler(uint64_t device_memory);

  // A block that nothing uses any more. Waits for the GPU only if frees have run far ahead of it.
  std::optional<Block> take(const Backend& backend, uint64_t size);
  void keep(Block block, Disposal disposal);
  void destroy(Block block, Disposal disposal);

  void set_limit(uint64_t bytes);
  // Returns when all that was freed has been destroyed.
  void trim();

  uint64_t limit() const { return limit_; }
  uint64_t cached_bytes() const { return cached_bytes_; }

 private:
  std::optional<Block> take_idle(const Backend& backend, uint64_t size);
  void shrink_to(uint64_t bytes, Disposal disposal);

  const uint64_t largest_backlog_;
  std::atomic<uint64_t> limit_;
  std::atomic<uint64_t> cached_bytes_ = 0;
  std::atomic<uint64_t> backlog_bytes_ = 0;
  std::mutex mutex_;
  std::list<Block> blocks_;  // newest first
};

}  // namespace cuvis_cuda::impl
