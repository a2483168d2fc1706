#pragma once

#include <functional>
#include <thread>

#include "base/immovable.hpp"

namespace cuvis_cuda::impl {

// A scope guard that disables pthread cancellation for this thread. Cancellation would unwind
// through destructors, and through parallel loops that worker threads still use.
class CancellationDisabled : Immovable {
 public:
  CancellationDisabled();
  ~CancellationDisabled();

 private:
  int previous_ = 0;
};

// The number of cores in the process's affinity mask.
unsigned usable_cores();

// Starts a thread with signals blocked, so that it never handles the host program's. On failure the
// error names the limit that was reached.
std::thread start_thread(const char* name, std::function<void()> body);
// Starts a detached thread that runs until the process ends. It takes the CPU affinity and
// scheduling policy of the main thread, not of whichever thread happens to start it.
void start_daemon_thread(const char* name, std::function<void()> body);

}  // namespace cuvis_cuda::impl
