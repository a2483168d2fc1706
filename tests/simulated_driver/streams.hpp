#pragma once

#include "capture.hpp"
#include "work.hpp"

namespace simulated {

struct Stream {
  enum Kind { kLegacy, kBlocking, kNonBlocking };

  // Null if the stream is capturing, which drops the work: no graph is ever launched.
  std::shared_ptr<Task> enqueue(std::function<void()> work, Tasks also_after = {},
                                bool is_host_function = false);
  // What new work would come after.
  Tasks predecessors() const;

  CUcontext context;
  int device;
  Kind kind;
  std::shared_ptr<Task> last;
  std::shared_ptr<Capture> capture;
};

CUstream create_stream(CUcontext context, unsigned flags);

// As stream_of(), for a call that only asks about the stream.
std::shared_ptr<Stream> look_up_stream(CUstream handle);
// Fails for the legacy stream while a blocking one captures, and invalidates that capture.
std::shared_ptr<Stream> stream_of(CUstream handle);

}  // namespace simulated
