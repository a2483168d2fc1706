#pragma once

#include <linux/futex.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>

#include "base/immovable.hpp"

// Words in shared memory on which the kernel acts.
namespace cuvis_cuda::impl {

// Sleeps unless the word has another value. It may return early, and needs only to read the word.
void futex_wait(const std::atomic<uint32_t>& word, uint32_t value,
                std::optional<std::chrono::nanoseconds> limit);
void futex_wake_all(const std::atomic<uint32_t>& word);

// One turn of a busy wait.
inline void relax_core() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Has the kernel mark a word if this thread is killed. That happens before the driver tears down
// the process's context, which can keep its sockets open for a good part of a second.
//
// It replaces the thread's list of robust mutexes, so it is for the library's own threads.
class LifeSign : Immovable {
 public:
  explicit LifeSign(std::atomic<uint32_t>& word);
  ~LifeSign();

  static bool shows_death(uint32_t word) { return (word & FUTEX_OWNER_DIED) != 0; }

 private:
  robust_list_head head_{};
  robust_list entry_{};
};

}  // namespace cuvis_cuda::impl
