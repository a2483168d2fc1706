#include "memory/recycler.hpp"

#include <algorithm>

#include "memory/deferred.hpp"

namespace cuvis_cuda::impl {
namespace {

// The count is limited too, since each cached block may hold a file descriptor.
constexpr size_t kMaxBlocks = 64;

uint64_t size_of(const Block& block) { return block.allocation->range().size; }

}  // namespace

Recycler::Recycler(uint64_t device_memory)
    : max_backlog_(device_memory / 8), limit_(std::min(kGiB, device_memory / 8)) {}

std::optional<Block> Recycler::take(const Backend& backend, uint64_t size) {
  if (auto block = take_idle(backend, size)) return block;
  if (backlog_bytes_ <= max_backlog_) return std::nullopt;
  finish_deferred();
  return take_idle(backend, size);
}

std::optional<Block> Recycler::take_idle(const Backend& backend, uint64_t size) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(blocks_, [&](Block& block) {
    return block.backend == &backend && size_of(block) == size &&
           !block.fences.needs_context_sync() && block.fences.passed();
  });
  if (found == blocks_.end()) return std::nullopt;
  Block block = std::move(*found);
  blocks_.erase(found);
  block.byte_count = {};
  return block;
}

void Recycler::keep(Block block, Disposal disposal) {
  if (size_of(block) > limit_) {
    destroy(std::move(block), disposal);
    return;
  }
  // If this block has fences, the GPU may be busy even though those of the evicted blocks have
  // passed. Destroying them here could then wait for it.
  const Disposal of_older = block.fences.is_empty() ? disposal : Disposal::kInBackground;
  {
    const std::lock_guard lock(mutex_);
    block.byte_count = ScopedByteCount(cached_bytes_, size_of(block));
    blocks_.push_front(std::move(block));
  }
  shrink_to(limit_, of_older);
}

void Recycler::destroy(Block block, Disposal disposal) {
  if (disposal == Disposal::kHere && block.fences.passed()) {
    const Block destroyed_here = std::move(block);
    return;
  }
  struct Waiting {
    ScopedByteCount backlog;
    Block block;
  };
  ScopedByteCount backlog(backlog_bytes_, size_of(block));
  auto waiting = std::make_shared<Waiting>(Waiting{std::move(backlog), std::move(block)});
  defer([waiting = std::move(waiting)] { return waiting->block.fences.passed(); });
}

void Recycler::shrink_to(uint64_t bytes, Disposal disposal) {
  std::list<Block> evicted;
  {
    const std::lock_guard lock(mutex_);
    while (!blocks_.empty() && (cached_bytes_ > bytes || blocks_.size() > kMaxBlocks)) {
      evicted.splice(evicted.begin(), blocks_, std::prev(blocks_.end()));
      evicted.front().byte_count = {};
    }
  }
  for (Block& block : evicted) destroy(std::move(block), disposal);
}

void Recycler::set_limit(uint64_t bytes) {
  limit_ = bytes;
  shrink_to(bytes, Disposal::kHere);
}

void Recycler::trim() {
  finish_deferred();  // so that the blocks of ended leases reach the cache first
  shrink_to(0, Disposal::kHere);
  finish_deferred();
}

}  // namespace cuvis_cuda::impl
