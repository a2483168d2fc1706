#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "cuda/stream.hpp"

namespace cuvis_cuda::impl {

// Points in the GPUs' work that must have passed before some memory is reused or unmapped.
//
// A fence is an event only in a primary context, which the library retains for good. A caller may
// destroy any other context at any time, and its events with it. There the stream sets a flag in
// host memory instead, so that the library keeps nothing of that context.
class Fences {
 public:
  // After all that a primary context has enqueued. A free cannot fail, and so neither can this.
  void add_context(CUcontext context);
  // After all that is on the stream; refuses one that is capturing a graph.
  void add_stream(CUstream stream, CUcontext context);

  // Does not wait, unless the driver has refused an event.
  bool passed();
  bool is_empty() const { return events_.empty() && flags_.empty(); }
  // Whether passed() would wait for a context, which invalidates a graph's capture.
  bool lacks_event() const;

 private:
  using Flag = std::shared_ptr<std::atomic<bool>>;

  void add_event(CUstream stream, CUcontext primary);
  void add_flag(CUstream stream);
  void forget_set_flags();

  // One without an event stands for all of its context's work.
  std::vector<Event> events_;
  std::vector<Flag> flags_;
};

}  // namespace cuvis_cuda::impl
