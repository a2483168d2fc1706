#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <random>
#include <span>
#include <thread>

#include "cuvis_cuda.h"
#include "support/driver.hpp"
#include "support/target.hpp"

// What the stress test's publisher and its workers agree on.
namespace stress {

// The test has a round for each backend, and another in which the channel is live. Each round has a
// publisher of its own, and the numbers of its frames or lines go on from the last round's.
constexpr uint64_t kMaxRounds = 6;

inline bool is_live(uint64_t round) { return round % 2 == 1; }
// Whether frames are measurements, and lines are converted.
inline bool has_extras(uint64_t round) { return (round + round / 2) % 2 == 1; }
// Whether the camera has lost it.
inline bool is_lost(uint64_t number) { return number % 97 == 0 || number % 389 < 3; }

constexpr uint32_t kMaxWindow = 8;
constexpr uint64_t kMaxBlock = 12;  // lines that are published together
constexpr cuvis_cuda_image_description_t kPan{sizeof kPan, 16, 8, 1, CUVIS_CUDA_FORMAT_UINT8};
constexpr uint64_t kPanBytes = 16 * 8;

// The user data of a frame, or of each line of a block.
struct Label {
  uint64_t round;
  uint64_t first;  // number
};

// A frame or line is this many runs of equal words, so that a GPU can fill it without a kernel of
// ours. A pan image has the words of its frame's number, inverted.
constexpr uint64_t kRuns = 4;

inline uint32_t word_of(uint64_t number, uint64_t run) {
  return static_cast<uint32_t>((number * kRuns + run) * 2654435761U);
}

template <class Word>
std::span<Word> run_of(std::span<Word> frame, uint64_t run) {
  return frame.subspan(run * frame.size() / kRuns, frame.size() / kRuns);
}

// In a file, so that what a worker has seen is known after it has been killed.
struct Totals {
  std::atomic<uint64_t> before_round[kMaxRounds + 1];  // the last number
  std::atomic<uint64_t> witnessed;                     // the last number that worker 0 has got
  std::atomic<uint64_t> attaches;
  std::atomic<uint64_t> missed_under_every;  // without those that the camera lost
  std::atomic<uint64_t> checked[2];          // by policy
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
