#include "os/thread.hpp"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <csignal>

namespace cuvis_cuda::impl {
namespace {

class SignalsBlocked : Immovable {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    // A fault must still reach the host program's crash handler, and SIGSYS its sandbox.
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGSYS}) sigdelset(&all, fault);
    pthread_sigmask(SIG_SETMASK, &all, &former_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &former_, nullptr); }

 private:
  sigset_t former_{};
};

// What the kernel refuses stays as it was inherited.
void schedule_as_main_thread() {
  const pid_t main_thread = getpid();
  if (cpu_set_t cores; sched_getaffinity(main_thread, sizeof cores, &cores) == 0) {
    sched_setaffinity(0, sizeof cores, &cores);
  }
  if (sched_param priority{}; sched_getparam(main_thread, &priority) == 0) {
    sched_setscheduler(0, sched_getscheduler(main_thread), &priority);
  }
}

}  // namespace

CancellationHeld::CancellationHeld() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &former_); }

CancellationHeld::~CancellationHeld() { pthread_setcancelstate(former_, nullptr); }

unsigned usable_cores() {
  cpu_set_t cores;
  // Fails only where there are more cores than the set can hold.
  if (sched_getaffinity(getpid(), sizeof cores, &cores) != 0) return CPU_SETSIZE;
  return static_cast<unsigned>(CPU_COUNT(&cores));
}

std::thread start_thread(const char* name, std::function<void()> body) {
  const SignalsBlocked inherited_by_the_thread;
  return std::thread([name, body = std::move(body)] {
    pthread_setname_np(pthread_self(), name);
    body();
  });
}

void start_lasting_thread(const char* name, std::function<void()> body) {
  start_thread(name, [body = std::move(body)] {
    schedule_as_main_thread();
    body();
  }).detach();
}

}  // namespace cuvis_cuda::impl
