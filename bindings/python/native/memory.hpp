#pragma once

#include <memory>

#include "bound_stream.hpp"

namespace cuvis_cuda::python {

class SpareTensors;
struct ArrayLayout;

// What a subscriber prepares before a frame arrives, to cut its latency. Empty for other memory.
struct FrameCache {
  std::shared_ptr<const ArrayLayout> layout;
  std::weak_ptr<SpareTensors> spares;
};

// What Python knows about memory beyond its handle. Every view of the same bytes inherits it.
struct MemoryTraits {
  bool is_read_only = false;
  // An import of a frame that a subscriber has exported, which is protected as the frame is.
  bool is_imported_frame = false;
  std::shared_ptr<const BoundStream> stream = {};  // of a frame's subscriber, if it has one
};

// The native base class of cuvis_cuda.Buffer: a buffer, and whether GPU work may be pending on it.
// Its tensors and running calls share the one handle, so a single free fences the work of them all.
// Only a thread with the GIL may use it.
class Memory {
 public:
  enum class Kind { kPlain, kFrame, kSlot };
  using Reference = std::shared_ptr<Buffer>;

  explicit Memory(Buffer buffer, Kind kind = Kind::kPlain, MemoryTraits traits = {});

  // Returns the buffer, for work that has finished when the call returns. Throws if it is closed.
  Reference get() const;
  // As get(), for a use that may leave GPU work pending on any stream. It is then no longer idle.
  Reference expose();
  // As expose(), for work on one stream. If the memory is bound to another, this one is fenced too
  // when the reference is dropped.
  Reference expose_on(void* stream);
  // As expose(), or as expose_on() if the stream is known, for a holder such as a tensor, which
  // must stay valid after a close or a publish.
  Reference lend(std::optional<void*> stream = std::nullopt);
  // Returns a writable copy of a frame, for a consumer that uses it on `stream`. If that is
  // unknown, the copy is complete on return.
  Reference copy_for(std::optional<void*> stream);
  // Keeps `loan` until this object is destroyed, since a consumer of the array interfaces holds
  // only this object. If a loan is kept already, that one stays and is returned.
  const Buffer& keep_until_destroyed(Reference loan);
  // Returns a copy of a frame for the array interfaces. It is made once, and shared by all
  // consumers.
  Reference copy_for_arrays();

  // Waits for the GPU work that may be using the memory.
  void synchronize() const;
  // Makes a stream wait for that work. Only a writable frame that is bound to another stream
  // blocks the host for it.
  void order_before(void* stream) const;
  // Whether it is certain that a use of the memory need not wait for GPU work.
  bool is_idle() const { return is_idle_ || (is_bound() && get()->info().read_only); }
  // Whether it is GPU memory of a subscriber with a stream, for which no call may wait on the whole
  // context.
  bool is_bound() const { return traits_.stream && get()->device() != kHostDevice; }

  bool is_read_only() const { return traits_.is_read_only || get()->info().read_only; }
  void make_read_only() { traits_.is_read_only = true; }
  void require_writable() const;
  void mark_as_imported_frame() { traits_.is_imported_frame = true; }
  const MemoryTraits& traits() const { return traits_; }
  // Wraps another view of the same bytes.
  Memory derived(Buffer view) const { return Memory(std::move(view), Kind::kPlain, traits_); }

  Kind kind() const { return kind_; }
  const FrameCache& frame_cache() const { return frame_cache_; }
  void set_frame_cache(FrameCache cache) { frame_cache_ = std::move(cache); }
  bool is_closed() const { return !buffer_; }
  void close(std::optional<void*> stream = std::nullopt);

 private:
  Reference buffer_;
  Reference lent_;
  Reference copy_for_arrays_;
  FrameCache frame_cache_;
  MemoryTraits traits_;
  Kind kind_;
  bool is_idle_;
};

}  // namespace cuvis_cuda::python
