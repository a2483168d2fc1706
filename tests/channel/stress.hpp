#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <random>
#include <span>
#include <thread>

#include "support/driver.hpp"
#include "support/target.hpp"

// What the stress test's publisher and its workers agree on.
namespace stress {

// A frame is this many runs of equal words, so that a GPU can fill it without a kernel of ours.
constexpr uint64_t kRuns = 4;

inline uint32_t word_of(uint64_t sequence, uint64_t run) {
  return static_cast<uint32_t>((sequence * kRuns + run) * 2654435761U);
}

template <class Word>
std::span<Word> run_of(std::span<Word> frame, uint64_t run) {
  return frame.subspan(run * frame.size() / kRuns, frame.size() / kRuns);
}

// In a file, so that what a worker has seen is known after it has been killed.
struct Totals {
  std::atomic<uint64_t> attaches;
  std::atomic<uint64_t> checked[2];  // by policy
  std::atomic<uint64_t> faults;
  std::atomic<uint64_t> checked_by_worker[256];
};

inline Totals& totals_in(const std::string& path) {
  const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
  void* memory = mmap(nullptr, sizeof(Totals), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (memory == MAP_FAILED) throw std::runtime_error("cannot map " + path);
  return *static_cast<Totals*>(memory);
}

class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {}
  uint32_t below(uint64_t bound) { return static_cast<uint32_t>(random_() % bound); }
  bool one_in(uint64_t chances) { return below(chances) == 0; }

 private:
  std::mt19937_64 random_;
};

// Holds up the stream's later work, as a slow kernel would.
inline void delay(void* stream) {
  if (test::on_host()) return;
  const test::ScopedContext context;
  DRIVER(cuLaunchHostFunc, 10000)(
      static_cast<CUstream>(stream),
      [](void*) { std::this_thread::sleep_for(std::chrono::microseconds(500)); }, nullptr);
}

}  // namespace stress
