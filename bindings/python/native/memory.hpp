#pragma once

#include <memory>

#include "bindings.hpp"

namespace cuvis_cuda::python {

class SpareTensors;
struct ArrayLayout;

// What a subscriber prepares before a frame arrives, to cut its latency. Empty for other memory.
struct FrameCache {
  std::shared_ptr<const ArrayLayout> layout;
  std::weak_ptr<SpareTensors> spares;
};

// The native base class of cuvis_cuda.Buffer: a buffer, and whether GPU work may be pending on it.
// Its tensors and running calls share the one handle, so a single free fences the work of them all.
// Only a thread with the GIL may use it.
class Memory {
 public:
  enum class Kind { kPlain, kFrame, kSlot };
  using Reference = std::shared_ptr<Buffer>;

  explicit Memory(Buffer buffer, Kind kind = Kind::kPlain, FrameCache frame_cache = {});

  // Returns the buffer, for work that has finished when the call returns. Throws if it is closed.
  Reference get() const;
  // As get(), for a use that may leave GPU work pending on any stream. It is then no longer idle.
  Reference expose();
  // As expose(), for a holder such as a tensor, which must stay valid after a close or a publish.
  Reference lend();
  // Keeps `loan` until this object is destroyed, since a consumer of the array interfaces holds
  // only this object. If a loan is kept already, that one stays and is returned.
  const Buffer& keep_until_destroyed(Reference loan);
  // Returns a copy of a frame for the array interfaces. It is made once, and shared by all
  // consumers.
  Reference copy_for_arrays();

  // Waits for the GPU work that may be using the memory.
  void synchronize() const;
  // Makes a stream wait for that work, without blocking the host.
  void order_before(void* stream) const;
  // Whether it is certain that no GPU work is using the memory.
  bool is_idle() const { return is_idle_; }

  bool is_read_only() const { return is_read_only_ || get()->info().read_only; }
  void make_read_only() { is_read_only_ = true; }
  void require_writable() const;
  // Marks an import of a frame that a subscriber has exported, which is protected as the frame is.
  void mark_as_imported_frame() { is_imported_frame_ = true; }
  bool is_imported_frame() const { return is_imported_frame_; }
  // Wraps another view of the same bytes, which inherits the two flags above.
  Memory derived(Buffer view) const;

  Kind kind() const { return kind_; }
  const FrameCache& frame_cache() const { return frame_cache_; }
  bool is_closed() const { return !buffer_; }
  void close(std::optional<void*> stream = std::nullopt);

 private:
  Reference buffer_;
  Reference lent_;
  Reference copy_for_arrays_;
  FrameCache frame_cache_;
  Kind kind_;
  bool is_idle_;
  bool is_read_only_ = false;
  bool is_imported_frame_ = false;
};

}  // namespace cuvis_cuda::python
