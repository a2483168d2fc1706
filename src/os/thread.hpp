#pragma once

#include <functional>
#include <thread>

#include "base/immovable.hpp"

namespace cuvis_cuda::impl {

// Puts off a cancellation of this thread, which would unwind through destructors and workers' jobs.
class CancellationHeld : Immovable {
 public:
  CancellationHeld();
  ~CancellationHeld();

 private:
  int former_ = 0;
};

// The cores that this process may run on.
unsigned usable_cores();

// Starts a thread that takes none of the host program's signals, or throws the limit that
// forbids one.
std::thread start_thread(const char* name, std::function<void()> body);
// The same for one that serves the whole process until its end. It has the main thread's cores and
// priority, not those of whichever thread first needed it.
void start_lasting_thread(const char* name, std::function<void()> body);

}  // namespace cuvis_cuda::impl
