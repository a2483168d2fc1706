#include "os/process.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "base/log.hpp"
#include "os/kernel_table.hpp"
#include "os/system_error.hpp"

namespace cuvis_cuda::impl {
namespace {

[[maybe_unused]] const int kCountsForks = pthread_atfork(nullptr, nullptr, [] {
  ++forks_since_loading;
  unlock_log_in_child();
});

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

constinit std::atomic<unsigned> forks_since_loading = 0;

RandomId random_id() {
  RandomId id{};
  if (uninterrupted([&] { return getrandom(id.data(), id.size(), 0); }) < 0) {
    fail_system("cannot draw a random id");
  }
  return id;
}

const RandomId& this_process_id() {
  struct Identity {
    RandomId id = random_id();
  };
  return per_process<Identity>().id;
}

uint64_t this_pid() { return static_cast<uint64_t>(getpid()); }

uint32_t this_user() { return geteuid(); }

bool names_one_user(uint32_t user) {
  if (user != kUnmappedUser) return true;
  // Only a map of all 2^32 - 1 users leaves none out.
  return read_kernel_table("uid_map").value_or("").find(" 4294967295") != std::string::npos;
}

std::optional<std::string> environment_variable(const char* name) {
  const char* value = secure_getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

void require_file_size_allowed(uint64_t size, const std::string& what) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) {
    fail(CUVIS_CUDA_ERROR_SYSTEM, "{} takes {} bytes, and ulimit -f allows a file {}", what,
         grouped(size), grouped(limit.rlim_cur));
  }
}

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
