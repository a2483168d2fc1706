#pragma once

#include <cxxabi.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <optional>

#include "bindings.hpp"

// Releasing and taking the GIL safely, also on other threads and while Python shuts down.
namespace cuvis_cuda::python {

// Queues `job` to run with the GIL soon, or never if Python is exiting. Any thread may call this,
// under any lock: unlike taking the GIL, it can neither deadlock nor end the thread.
void defer(std::function<void()> job);
void run_deferred();
void stop_deferring();

[[noreturn]] void park_thread();

// Runs work that may take the GIL. At exit, Python ends a daemon thread that takes the GIL by
// unwinding its stack, which would abort the process in a noexcept C++ frame. This catches the
// unwinding, and blocks the thread forever instead.
template <class Work>
auto in_python(Work work) {
  try {
    return work();
  } catch (const abi::__forced_unwind&) {
    park_thread();
  }
}

// Releases the GIL for a scope, after running the deferred jobs.
class GilReleased {
 public:
  GilReleased();
  GilReleased(const GilReleased&) = delete;
  GilReleased& operator=(const GilReleased&) = delete;
  ~GilReleased();

 private:
  PyThreadState* state_;
};

template <class Work>
auto without_gil(const Work& work) {
  const GilReleased released;
  return work();
}

// Runs the signal handlers, and throws what they raise.
void check_signals();

// A timeout. None means no limit.
using Seconds = std::optional<double>;

// How long a call may run before it checks for Ctrl-C.
inline constexpr std::chrono::milliseconds kSignalInterval{50};
// The interval for requests to another process. Each attempt starts the request anew, so it needs
// more time.
inline constexpr std::chrono::milliseconds kRequestInterval{500};

// Starts the kSignalInterval before which relay_progress() does not check for signals on this
// thread. Taking the GIL from a busy thread costs 5 ms, which is longer than most calls take.
void restart_signal_timer();

// Returns a progress callback for work that runs without the GIL. It lets Ctrl-C cancel the work,
// and calls `callback` unless that is None. The caller keeps `callback` alive.
ProgressCallback relay_progress(nb::handle callback);

// Runs work that may read files, without the GIL, and then logs the headers' warnings.
template <class Work>
auto file_call(const Work& work) {
  restart_signal_timer();
  auto result = without_gil(work);
  run_deferred();
  return result;
}

// The end of a wait that is made in several attempts.
class Deadline {
 public:
  explicit Deadline(Seconds timeout);

  std::chrono::milliseconds remaining() const;
  // Throws the timeout `error` of one attempt again, with the whole wait's length, if no time is
  // left.
  void throw_if_expired(const Error& error) const;

 private:
  Seconds timeout_;
  std::chrono::steady_clock::time_point start_;
};

// A timeout that interruptibly() must not retry.
struct FinalTimeout : Error {
  explicit FinalTimeout(const Error& error) : Error(error) {}
};

// Makes a blocking call without the GIL, in attempts of at most `interval`. The signal handlers run
// between the attempts, so that Ctrl-C works.
template <class Attempt>
auto interruptibly(Seconds timeout, std::chrono::milliseconds interval, Attempt attempt) {
  const Deadline deadline(timeout);
  while (true) {
    try {
      return without_gil([&] { return attempt(std::min(interval, deadline.remaining())); });
    } catch (const FinalTimeout&) {
      throw;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kTimeout) throw;
      deadline.throw_if_expired(error);
    }
    check_signals();
  }
}

}  // namespace cuvis_cuda::python
