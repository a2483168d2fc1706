#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "cuda/stream.hpp"

namespace cuvis_cuda::impl {

// A set of fences: points in the GPUs' queued work that must be passed before some memory is reused
// or unmapped.
//
// In a primary context, which the library never releases, a fence is a CUDA event. The caller may
// destroy any other context at any time, and its events with it. So there a stream callback sets a
// flag in host memory, and the library holds nothing that belongs to the context.
class Fences {
 public:
  // Adds a fence after all work enqueued so far in a primary context. It reports no driver error,
  // since frees call it and cannot fail.
  void add_context(CUcontext context);
  // Adds a fence after the work enqueued so far on the stream. Throws if the stream is capturing a
  // graph.
  void add_stream(CUstream stream, CUcontext context);

  // Whether all fences have passed. It blocks only if an event could not be recorded or queried.
  bool passed();
  bool is_empty() const { return events_.empty() && flags_.empty(); }
  // Whether passed() would synchronize a context, which invalidates any graph capture in progress.
  bool needs_context_sync() const;

 private:
  using Flag = std::shared_ptr<std::atomic<bool>>;

  void add_event(CUstream stream, CUcontext primary);
  void add_flag(CUstream stream);
  void forget_set_flags();

  // An entry with a null event means that its whole context has to be synchronized.
  std::vector<Event> events_;
  std::vector<Flag> flags_;
};

}  // namespace cuvis_cuda::impl
