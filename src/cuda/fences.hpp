#pragma once

#include <vector>

#include "cuda/stream.hpp"

namespace cuvis_cuda::impl {

// Points in the GPUs' work that must have passed before some memory is reused or unmapped.
class Fences {
 public:
  // After all that the context has enqueued. A free cannot fail, and so neither can this.
  void add_context(CUcontext context);
  // After all that is on the stream; refuses one that is capturing a graph.
  void add_stream(CUstream stream, CUcontext context);

  // Does not wait, unless the driver has refused an event.
  bool passed();
  bool is_empty() const { return events_.empty(); }
  // Whether passed() would wait for a context, which invalidates a graph's capture.
  bool lacks_event() const;

 private:
  // One without an event stands for all of its context's work.
  std::vector<Event> events_;
};

}  // namespace cuvis_cuda::impl
