#pragma once

#include <linux/futex.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <latch>
#include <optional>
#include <thread>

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

// Has the kernel mark a word if this process ends. That happens before the driver tears down its
// context, which can keep its sockets open for a good part of a second.
//
// The kernel keeps one list of such words for each thread, so the sign has a thread that only
// sleeps.
class LifeSign : Immovable {
 public:
  // It is in force on return.
  explicit LifeSign(std::atomic<uint32_t>& word);
  ~LifeSign();

  static bool shows_death(uint32_t word) { return (word & FUTEX_OWNER_DIED) != 0; }

 private:
  void hold(std::atomic<uint32_t>& word);

  std::latch in_force_{1};
  std::latch withdrawn_{1};
  std::thread thread_;
};

}  // namespace cuvis_cuda::impl
