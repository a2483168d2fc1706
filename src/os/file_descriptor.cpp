#include "os/file_descriptor.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <mutex>
#include <unordered_set>

#include "os/process.hpp"
#include "os/system_error.hpp"

namespace cuvis_cuda::impl {
namespace {

struct OpenDescriptors {
  std::shared_mutex fork_lock;
  std::mutex mutex;
  std::unordered_set<int> numbers;
};

constinit thread_local OpenDescriptors* forking = nullptr;

[[maybe_unused]] const int kClosesInChildren = pthread_atfork(
    [] {
      forking = &per_process<OpenDescriptors>();
      forking->fork_lock.lock();
    },
    [] { forking->fork_lock.unlock(); },
    [] {
      for (const int number : forking->numbers) close(number);
    });

}  // namespace

ForkBarrier hold_off_forks() { return ForkBarrier(per_process<OpenDescriptors>().fork_lock); }

FileDescriptor::FileDescriptor(int number, const ForkBarrier& /*held*/) : number_(number) {
  if (number < 0) return;
  // In the place of a closed standard stream, the file would take whatever the program prints.
  if (number <= STDERR_FILENO) {
    number_ = fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(number);
    if (number_ < 0) fail_system("cannot open another file");
  }
  fcntl(number_, F_SETFD, FD_CLOEXEC);
  auto& owned = per_process<OpenDescriptors>();
  const std::lock_guard lock(owned.mutex);
  owned.numbers.insert(number_);
}

FileDescriptor::~FileDescriptor() {
  if (number_ < 0) return;
  const auto barrier = hold_off_forks();
  auto& owned = per_process<OpenDescriptors>();
  {
    const std::lock_guard lock(owned.mutex);
    if (owned.numbers.erase(number_) == 0) return;  // a fork has closed it
  }
  close(number_);
}

// The copy gets the lowest free number, unless a thread of the host program opens a file meanwhile.
void FileDescriptor::lend(const std::function<void(int)>& borrower) const {
  const std::unique_lock no_other_opens(per_process<OpenDescriptors>().fork_lock);
  const int lowest_free = fcntl(number_, F_DUPFD_CLOEXEC, 0);
  if (lowest_free < 0) fail_system("cannot copy a file descriptor");
  close(lowest_free);
  borrower(number_);
  struct stat original{};
  struct stat copy{};
  if (fstat(number_, &original) == 0 && fstat(lowest_free, &copy) == 0 &&
      copy.st_dev == original.st_dev && copy.st_ino == original.st_ino) {
    fcntl(lowest_free, F_SETFD, FD_CLOEXEC);
  }
}

FileDescriptor FileDescriptor::open(const std::string& path, int flags, unsigned mode) {
  return from(
      [&] { return uninterrupted([&] { return ::open(path.c_str(), flags | O_CLOEXEC, mode); }); });
}

FileDescriptor FileDescriptor::duplicate(int number) {
  auto copy = from([&] { return fcntl(number, F_DUPFD_CLOEXEC, 0); });
  if (!copy) fail_system("cannot use file descriptor {}", number);
  return copy;
}

FileDescriptor FileDescriptor::take_from_process(uint64_t pid, int number) {
  const auto process = from([&] { return static_cast<int>(syscall(SYS_pidfd_open, pid, 0)); });
  if (!process) fail_system("cannot find process {}", pid);
  auto copy =
      from([&] { return static_cast<int>(syscall(SYS_pidfd_getfd, process.get(), number, 0)); });
  if (!copy) fail_system("cannot take file descriptor {} from process {}", number, pid);
  return copy;
}

int64_t descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<int64_t>(limit.rlim_cur);
}

// A call that needed several has given back those that it got, so a few free ones prove nothing.
bool are_descriptors_running_out() {
  constexpr int kFew = 8;
  const int lowest_free = open("/", O_PATH | O_CLOEXEC);
  if (lowest_free < 0) return errno == EMFILE;
  close(lowest_free);
  return lowest_free + kFew >= descriptor_limit();
}

}  // namespace cuvis_cuda::impl
