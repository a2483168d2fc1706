#pragma once

#include <memory>

#include "bindings.hpp"

namespace cuvis_cuda::python {

class SpareTensors;
struct Elements;

// What a subscriber has ready before a frame comes. For other memory it is empty.
struct FrameCache {
  std::shared_ptr<const Elements> elements;
  std::weak_ptr<SpareTensors> spares;
};

// A buffer as Python holds it. Its tensors and the calls under way share the handle, whose one free
// then fences them all. Only a thread with the GIL touches it.
class Memory {
 public:
  enum class Kind { kPlain, kFrame, kSlot };
  using Reference = std::shared_ptr<Buffer>;

  explicit Memory(Buffer buffer, Kind kind = Kind::kPlain, FrameCache frame_cache = {});

  // For work that has ended when the call returns.
  Reference get() const;
  // For a use that may leave GPU work behind, on any stream.
  Reference expose();
  // As expose(), for a holder that outlasts a close or a publish.
  Reference lend();
  // For the array interfaces, whose consumer holds on to this object alone. The first loan stays.
  const Buffer& keep_until_destroyed(Reference loan);
  // A frame's copy for the array interfaces, which all get the same one.
  Reference copy_for_arrays();

  // Waits for the GPU work that may be using it.
  void settle() const;
  // Orders a stream after that work instead.
  void precede(void* stream) const;
  // Whether there is certainly no such work.
  bool is_idle() const { return is_idle_; }

  bool is_read_only() const { return is_read_only_ || get()->info().read_only; }
  void make_read_only() { is_read_only_ = true; }
  void require_writable() const;
  // For an import of a frame that a subscriber has exported onwards.
  void mark_as_imported_frame() { is_imported_frame_ = true; }
  bool is_imported_frame() const { return is_imported_frame_; }
  // Another view of the same bytes.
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
