#pragma once

#include <condition_variable>
#include <mutex>
#include <vector>

#include "bound_stream.hpp"

// The memory of a Loader's batches. Nothing here fences or waits for the whole context or the
// default stream, since a model keeps both busy.
namespace cuvis_cuda::python {

// A buffer whose free fences one of the loader's streams, and no other.
struct Block {
  Block(Buffer memory, const std::shared_ptr<Stream>& stream)
      : buffer(freed_on(stream->get(), std::move(memory), stream)) {}

  std::shared_ptr<Buffer> buffer;
};

// Blocks of one size, of which it allocates no more than `capacity`. A block that is lent out does
// not count until its loan ends. Any thread may call it, without the GIL.
class BlockPool {
 public:
  // `pinned_byte` is host memory that is pinned for the stream's device, and is never freed.
  BlockPool(uint64_t size, uint64_t capacity, std::shared_ptr<Stream> stream, void* pinned_byte);

  // Gives an idle block or a new one. If the pool is full it waits until a block has been lent out
  // or has passed its fences. Returns nullopt once the pool is closed.
  std::optional<Block> acquire();
  void begin_loan();
  // Makes the block idle after the work that is now on the streams.
  static void end_loan(const std::shared_ptr<BlockPool>& pool, Block block,
                       const std::vector<void*>& streams);
  // Frees the idle blocks now, and the others when they come back.
  void close();

  const Stream& stream() const { return *stream_; }

 private:
  void take_back(Block block);

  uint64_t size_;
  uint64_t capacity_;
  std::shared_ptr<Stream> stream_;
  void* pinned_byte_;
  std::mutex mutex_;
  std::condition_variable has_room_;
  std::vector<Block> idle_;
  uint64_t counted_ = 0;  // the blocks that are being filled, ready, behind fences or idle
  bool is_closed_ = false;
};

// A block that the caller holds, shared by an array and its tensors. It notes the streams that use
// the block, and fences them when it is destroyed, on whichever thread that happens.
class Loan {
 public:
  Loan(std::shared_ptr<BlockPool> pool, Block block);
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan();

  // Needs the GIL. `owner` is kept until the stream has been fenced.
  void fence_on(void* stream, nb::object owner);

  Buffer& buffer() const { return *block_.buffer; }
  const Stream& loaders_stream() const { return pool_->stream(); }

 private:
  std::shared_ptr<BlockPool> pool_;
  Block block_;
  std::vector<std::unique_ptr<BoundStream>> streams_;
};

}  // namespace cuvis_cuda::python
