#include "os/private_memory.hpp"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <map>
#include <mutex>

#include "base/bytes.hpp"
#include "os/process.hpp"
#include "os/shared_memory.hpp"
#include "os/system_error.hpp"

namespace cuvis_cuda::impl {
namespace {

// From this size on a range holds a whole huge page of 2 MiB, wherever it starts.
constexpr uint64_t kSmallestWithHugePages = 4 * kMiB;

// Null on a failure. The kernel joins neighbouring ranges, so that many small ones do not count
// against vm.max_map_count.
std::byte* map_anonymous(uint64_t size) {
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return nullptr;
  if (size >= kSmallestWithHugePages) madvise(start, size, MADV_HUGEPAGE);
  return static_cast<std::byte*>(start);
}

// Without privileges only faults in user code can wait. A system call that writes fails instead.
int open_userfaultfd() {
  const auto number = static_cast<int>(syscall(SYS_userfaultfd, O_CLOEXEC));
  if (number >= 0) return number;
  return static_cast<int>(syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY));
}

struct ForkCopies {
  struct Range {
    uint64_t size = 0;
    std::byte* copy = nullptr;  // during a fork
  };

  std::mutex mutex;
  std::map<std::byte*, Range> by_start;
};

constinit thread_local ForkCopies* copies_of_this_fork = nullptr;

// The copies are made before the fork, since the parent may write as soon as it has returned.
void copy_before_fork() {
  copies_of_this_fork = &per_process<ForkCopies>();
  copies_of_this_fork->mutex.lock();
  for (auto& [start, range] : copies_of_this_fork->by_start) {
    range.copy = map_anonymous(range.size);
    if (range.copy != nullptr) std::memcpy(range.copy, start, range.size);
  }
}

void drop_copies_in_parent() {
  for (const auto& [start, range] : copies_of_this_fork->by_start) {
    if (range.copy != nullptr) munmap(range.copy, range.size);
  }
  copies_of_this_fork->mutex.unlock();
}

// Where there was no memory for a copy, the child loses the range rather than share it.
void place_copies_in_child() {
  for (const auto& [start, range] : copies_of_this_fork->by_start) {
    if (range.copy == nullptr || mremap(range.copy, range.size, range.size,
                                        MREMAP_MAYMOVE | MREMAP_FIXED, start) == MAP_FAILED) {
      mprotect(start, range.size, PROT_NONE);
    }
  }
}

[[maybe_unused]] const int kCopiesOnFork =
    pthread_atfork(copy_before_fork, drop_copies_in_parent, place_copies_in_child);

}  // namespace

PrivateMapping::PrivateMapping(uint64_t size) : data_(map_anonymous(size)), size_(size) {
  if (data_ == nullptr) fail_system("cannot map {} bytes of memory", grouped(size));
}

// Unmapping the middle of a joined range fails at vm.max_map_count. The pages can still go back.
PrivateMapping::~PrivateMapping() {
  if (munmap(data_, size_) != 0) madvise(data_, size_, MADV_DONTNEED);
}

WritersPaused::WritersPaused(const PrivateMapping& mapping)
    : faults_(FileDescriptor::from(open_userfaultfd)) {
  const uffdio_range range{address_of(mapping.data()), mapping.size()};
  uffdio_api handshake{.api = UFFD_API};
  uffdio_register registration{.range = range, .mode = UFFDIO_REGISTER_MODE_WP};
  uffdio_writeprotect protection{.range = range, .mode = UFFDIO_WRITEPROTECT_MODE_WP};
  // Only pages that are mapped can be protected; reading maps the others to the page of zeros.
  if (!faults_ || ioctl(faults_.get(), UFFDIO_API, &handshake) != 0 ||
      madvise(mapping.data(), mapping.size(), MADV_POPULATE_READ) != 0 ||
      ioctl(faults_.get(), UFFDIO_REGISTER, &registration) != 0 ||
      ioctl(faults_.get(), UFFDIO_WRITEPROTECT, &protection) != 0) {
    faults_ = {};
  }
}

PagePin::PagePin() {
  const auto barrier = hold_off_forks();
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) fail_system("cannot create a pipe");
  read_end_ = {ends[0], barrier};
  write_end_ = {ends[1], barrier};
}

uint64_t PagePin::pin(std::byte* start, uint64_t size) {
  // A page that is untouched, or shared with a forked child, would be replaced by its next write.
  populate(start, size);
  const iovec range{start, size};
  const ssize_t pinned = vmsplice(write_end_.get(), &range, 1, SPLICE_F_NONBLOCK);
  return pinned < 0 ? 0 : static_cast<uint64_t>(pinned);
}

void PagePin::read(std::byte* target, uint64_t size) {
  if (std::cmp_not_equal(::read(read_end_.get(), target, size), size)) {
    fail_system("cannot read pinned pages");
  }
}

CopiedOnFork::CopiedOnFork(std::byte* start, uint64_t size) : start_(start) {
  auto& copies = per_process<ForkCopies>();
  const std::lock_guard lock(copies.mutex);
  copies.by_start[start] = {.size = size};
}

CopiedOnFork::~CopiedOnFork() {
  auto& copies = per_process<ForkCopies>();
  const std::lock_guard lock(copies.mutex);
  copies.by_start.erase(start_);
}

}  // namespace cuvis_cuda::impl
