#include "os/thread.hpp"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "base/error.hpp"
#include "os/limits.hpp"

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

// These two set only what differs, since a sandbox may kill for the call. What the kernel refuses
// stays as it was inherited.
void take_cores_of(pid_t thread) {
  cpu_set_t own;
  cpu_set_t wanted;
  if (sched_getaffinity(0, sizeof own, &own) == 0 &&
      sched_getaffinity(thread, sizeof wanted, &wanted) == 0 && !CPU_EQUAL(&own, &wanted)) {
    sched_setaffinity(0, sizeof wanted, &wanted);
  }
}

void take_policy_of(pid_t thread) {
  sched_param own{};
  sched_param wanted{};
  int policy = sched_getscheduler(thread);
  if (policy < 0 || sched_getparam(0, &own) != 0 || sched_getparam(thread, &wanted) != 0) return;
  if ((policy & SCHED_RESET_ON_FORK) != 0) {  // that thread passes its policy on to none
    policy = SCHED_OTHER;
    wanted = {};
  }
  if (policy != sched_getscheduler(0) || wanted.sched_priority != own.sched_priority) {
    sched_setscheduler(0, policy, &wanted);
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

std::thread start_thread(const char* name, std::function<void()> body) try {
  const SignalsBlocked inherited_by_the_thread;
  return std::thread([name, body = std::move(body)] {
    pthread_setname_np(pthread_self(), name);
    body();
  });
} catch (const std::system_error& error) {
  fail(CUVIS_CUDA_ERROR_SYSTEM, "cannot start the thread {}: {}", name,
       error.code() == std::errc::resource_unavailable_try_again ? thread_limit_reached()
                                                                 : error.code().message());
}

void start_lasting_thread(const char* name, std::function<void()> body) {
  start_thread(name, [body = std::move(body)] {
    take_cores_of(getpid());
    take_policy_of(getpid());
    body();
  }).detach();
}

}  // namespace cuvis_cuda::impl
