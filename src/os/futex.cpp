#include "os/futex.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <ctime>

#include "base/bytes.hpp"

namespace cuvis_cuda::impl {

void futex_wait(const std::atomic<uint32_t>& word, uint32_t value,
                std::optional<std::chrono::nanoseconds> limit) {
  constexpr int64_t kSecond = 1'000'000'000;
  const int64_t count = limit ? limit->count() : 0;
  const timespec span{count / kSecond, count % kSecond};
  syscall(SYS_futex, &word, FUTEX_WAIT, value, limit ? &span : nullptr);
}

void futex_wake_all(const std::atomic<uint32_t>& word) {
  syscall(SYS_futex, &word, FUTEX_WAKE, INT_MAX);
}

LifeSign::LifeSign(std::atomic<uint32_t>& word) : entry_{&head_.list} {
  head_.list.next = &entry_;
  head_.futex_offset = static_cast<long>(address_of(&word) - address_of(&entry_));
  word = static_cast<uint32_t>(gettid());
  syscall(SYS_set_robust_list, &head_, sizeof head_);
}

LifeSign::~LifeSign() { syscall(SYS_set_robust_list, nullptr, sizeof head_); }

}  // namespace cuvis_cuda::impl
