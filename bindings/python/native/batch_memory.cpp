#include "batch_memory.hpp"

#include <algorithm>
#include <exception>

namespace cuvis_cuda::python {

BlockPool::BlockPool(uint64_t size, uint64_t capacity, std::shared_ptr<Stream> stream,
                     void* pinned_byte)
    : size_(size), capacity_(capacity), stream_(std::move(stream)), pinned_byte_(pinned_byte) {}

std::optional<Block> BlockPool::acquire() {
  std::unique_lock lock(mutex_);
  has_room_.wait(lock, [&] { return is_closed_ || !idle_.empty() || counted_ < capacity_; });
  if (is_closed_) return std::nullopt;
  if (!idle_.empty()) {
    Block block = std::move(idle_.back());
    idle_.pop_back();
    return block;
  }
  ++counted_;
  lock.unlock();
  return Block(allocate(stream_->device(), size_), stream_);
}

void BlockPool::begin_loan() {
  const std::lock_guard lock(mutex_);
  --counted_;
  has_room_.notify_all();
}

// The library calls a wrapped buffer's release callback once the fences of its frees have passed.
// So this wraps a dummy byte, and frees a handle to it on each stream. Pinned memory is fenced as
// GPU memory is, and can be wrapped without a call that could wait for the GPU.
void BlockPool::end_loan(const std::shared_ptr<BlockPool>& pool, Block block,
                         const std::vector<void*>& streams) {
  {
    const std::lock_guard lock(pool->mutex_);
    ++pool->counted_;
  }
  if (streams.empty()) {
    pool->take_back(std::move(block));
    return;
  }
  const auto release = [pool, block = std::move(block)](void* /*memory*/) {
    pool->take_back(block);
  };
  const auto fence =
      freed_on(streams.front(), wrap(kHostDevice, pool->pinned_byte_, 1, release), nullptr);
  for (size_t index = 1; index < streams.size(); ++index) {
    freed_on(streams[index], fence->share(), nullptr);
  }
}

// A `for` loop holds two batches for a moment, and then one. So the pool keeps one block above its
// capacity, and does not free and allocate a block for each batch.
void BlockPool::take_back(Block block) {
  const std::lock_guard lock(mutex_);
  if (is_closed_ || counted_ > capacity_ + 1) {
    --counted_;
    return;
  }
  idle_.push_back(std::move(block));
  has_room_.notify_all();
}

void BlockPool::close() {
  std::vector<Block> freed;
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  freed.swap(idle_);
  has_room_.notify_all();
}

Loan::Loan(std::shared_ptr<BlockPool> pool, Block block)
    : pool_(std::move(pool)), block_(std::move(block)) {
  pool_->begin_loan();
}

Loan::~Loan() {
  try {
    std::vector<void*> streams;
    streams.reserve(streams_.size());
    for (const auto& stream : streams_) streams.push_back(stream->get());
    BlockPool::end_loan(pool_, block_, streams);
  } catch (const std::exception&) {
    // Without its fences the block must not be reused. A plain free waits for all streams, and a
    // closed pool tells the loader that it cannot go on.
    *block_.buffer = Buffer();
    pool_->close();
  }
}

void Loan::fence_on(void* stream, nb::object owner) {
  const auto is_noted = [&](const auto& noted) { return noted->is(stream); };
  if (pool_->stream().device() == kHostDevice) return;
  if (owner.is_none() && std::ranges::any_of(streams_, is_noted)) return;
  streams_.push_back(std::make_unique<BoundStream>(stream, std::move(owner)));
}

}  // namespace cuvis_cuda::python
