#include "interpreter.hpp"

#include <pthread.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <climits>
#include <cmath>
#include <cstdio>
#include <mutex>
#include <vector>

namespace cuvis_cuda::python {
namespace {

// The queue of jobs that wait for the GIL.
struct Deferred {
  std::mutex mutex;
  std::vector<std::function<void()>> jobs;
  std::atomic<bool> has_jobs = false;
  bool is_scheduled = false;
  bool has_stopped = false;
};

// Never destroyed, since the library's threads run during exit.
Deferred& deferred = *new Deferred;

thread_local std::chrono::steady_clock::time_point last_signal_check;

void unlock_after_fork() { deferred.mutex.unlock(); }

[[maybe_unused]] const int kSurvivesForks =
    pthread_atfork([] { deferred.mutex.lock(); }, unlock_after_fork, unlock_after_fork);

int run_as_pending_call(void* /*unused*/) {
  {
    const std::lock_guard lock(deferred.mutex);
    deferred.is_scheduled = false;
  }
  run_deferred();
  return 0;
}

std::string in_seconds(double seconds) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%g s", seconds);
  return text.data();
}

}  // namespace

void defer(std::function<void()> job) {
  const std::lock_guard lock(deferred.mutex);
  if (deferred.has_stopped) return;
  deferred.jobs.push_back(std::move(job));
  deferred.has_jobs = true;
  if (!deferred.is_scheduled) {
    deferred.is_scheduled = Py_AddPendingCall(run_as_pending_call, nullptr) == 0;
  }
}

void run_deferred() {
  if (!deferred.has_jobs) return;
  std::vector<std::function<void()>> due;
  {
    const std::lock_guard lock(deferred.mutex);
    due.swap(deferred.jobs);
    deferred.has_jobs = false;
  }
  for (const auto& job : due) {
    try {
      in_python(std::cref(job));
    } catch (nb::python_error& error) {
      if (error.matches(PyExc_KeyboardInterrupt)) {
        PyErr_SetInterrupt();  // Ctrl-C was meant for the code that this job interrupted
      } else {
        error.discard_as_unraisable("cuvis_cuda");
      }
    }
  }
}

void stop_deferring() {
  {
    const std::lock_guard lock(deferred.mutex);
    deferred.has_stopped = true;
  }
  run_deferred();
}

void park_thread() {
  while (true) pause();
}

// Python runs pending calls only on the main thread, which may be blocked for long. So the deferred
// jobs also run here, on any thread.
GilReleased::GilReleased() : state_((run_deferred(), PyEval_SaveThread())) {}

GilReleased::~GilReleased() {
  in_python([&] { PyEval_RestoreThread(state_); });
}

void check_signals() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

void restart_signal_timer() { last_signal_check = std::chrono::steady_clock::now(); }

ProgressCallback relay_progress(nb::handle callback) {
  return [callback](uint64_t done, uint64_t total) {
    const auto elapsed = std::chrono::steady_clock::now() - last_signal_check;
    if (callback.is_none() && elapsed < kSignalInterval) return true;
    restart_signal_timer();
    const auto state = in_python(PyGILState_Ensure);
    try {
      const bool goes_on = in_python([&] {
        check_signals();
        return callback.is_none() || callback(done, total).ptr() != Py_False;
      });
      PyGILState_Release(state);
      return goes_on;
    } catch (const nb::python_error&) {
      PyGILState_Release(state);
      throw;
    }
  };
}

Deadline::Deadline(Seconds timeout) : timeout_(timeout) {
  if (!timeout) return;
  if (std::isnan(*timeout) || *timeout < 0) {
    fail(ErrorKind::kArgument,
         "the timeout is " + in_seconds(*timeout) + "; give 0 or more, or None for no limit");
  }
  start_ = std::chrono::steady_clock::now();
}

std::chrono::milliseconds Deadline::remaining() const {
  if (!timeout_) return std::chrono::milliseconds::max();
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start_;
  const double left = std::ceil((*timeout_ - spent.count()) * 1000);
  return std::chrono::milliseconds(static_cast<int64_t>(std::clamp<double>(left, 0, INT_MAX)));
}

void Deadline::throw_if_expired(const Error& error) const {
  if (timeout_ && remaining().count() == 0) {
    fail(error.kind(), error.what() + (" (the whole wait was " + in_seconds(*timeout_) + ")"));
  }
}

}  // namespace cuvis_cuda::python
