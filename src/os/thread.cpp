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

// A scope guard that blocks this thread's asynchronous signals.
class SignalsBlocked : Immovable {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    // A fault must still reach the host program's crash handler, and SIGSYS its sandbox.
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGSYS}) sigdelset(&all, fault);
    pthread_sigmask(SIG_SETMASK, &all, &previous_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

// These two functions call the setters only if something differs, since a seccomp sandbox may kill
// the process for those calls. If the kernel refuses, the inherited setting stays.
void copy_affinity_of(pid_t thread) {
  cpu_set_t own;
  cpu_set_t wanted;
  if (sched_getaffinity(0, sizeof own, &own) == 0 &&
      sched_getaffinity(thread, sizeof wanted, &wanted) == 0 && !CPU_EQUAL(&own, &wanted)) {
    sched_setaffinity(0, sizeof wanted, &wanted);
  }
}

void copy_policy_of(pid_t thread) {
  sched_param own{};
  sched_param wanted{};
  int policy = sched_getscheduler(thread);
  if (policy < 0 || sched_getparam(0, &own) != 0 || sched_getparam(thread, &wanted) != 0) return;
  if ((policy & SCHED_RESET_ON_FORK) != 0) {  // its policy is not meant to be inherited
    policy = SCHED_OTHER;
    wanted = {};
  }
  if (policy != sched_getscheduler(0) || wanted.sched_priority != own.sched_priority) {
    sched_setscheduler(0, policy, &wanted);
  }
}

}  // namespace

CancellationDisabled::CancellationDisabled() {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &previous_);
}

CancellationDisabled::~CancellationDisabled() { pthread_setcancelstate(previous_, nullptr); }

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

void start_daemon_thread(const char* name, std::function<void()> body) {
  start_thread(name, [body = std::move(body)] {
    copy_affinity_of(getpid());
    copy_policy_of(getpid());
    body();
  }).detach();
}

}  // namespace cuvis_cuda::impl
