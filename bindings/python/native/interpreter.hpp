#pragma once

#include <cxxabi.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <optional>

#include "bindings.hpp"

// Leaving and entering the interpreter, also from other threads and while it shuts down.
namespace cuvis_cuda::python {

// Has `job` run with the GIL soon, or never if Python is exiting. Any thread may call it, under any
// lock: unlike taking the GIL, it can neither deadlock nor end the thread.
void defer(std::function<void()> job);
void run_deferred();
void stop_deferring();

[[noreturn]] void park_thread();

// An exiting Python ends a daemon thread by unwinding it, which C++ frames answer with an abort.
// Whatever may take the GIL runs in here, where such a thread stops for good instead.
template <class Work>
auto in_python(Work work) {
  try {
    return work();
  } catch (const abi::__forced_unwind&) {
    park_thread();
  }
}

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
auto without_gil(Work work) {
  const GilReleased released;
  return work();
}

// Runs the signal handlers, and throws what they raise.
void answer_signals();

// None is no limit.
using Seconds = std::optional<double>;

inline constexpr std::chrono::milliseconds kSignalInterval{50};
// A question to another process starts anew with each attempt, so it gets longer.
inline constexpr std::chrono::milliseconds kAnswerInterval{500};

class Deadline {
 public:
  explicit Deadline(Seconds timeout);

  std::chrono::milliseconds remaining() const;
  // Returns if the timeout only ended one attempt of several.
  void throw_unless_early(const Error& error) const;

 private:
  Seconds timeout_;
  std::chrono::steady_clock::time_point start_;
};

// A timeout after which another attempt would be in vain.
struct FinalTimeout : Error {
  explicit FinalTimeout(const Error& error) : Error(error) {}
};

// Makes a call that can time out, without the GIL, in attempts between which Ctrl-C is heard.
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
      deadline.throw_unless_early(error);
    }
    answer_signals();
  }
}

}  // namespace cuvis_cuda::python
