#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <sstream>

#include "bench.hpp"
#include "support/process.hpp"

// The process at the other end of a channel, and the page through which the floors reach it.
namespace bench {

// It counts, and a reader waits for it to change.
struct alignas(128) Flag {
  std::atomic<uint32_t> value;

  void raise(bool wakes) {
    ++value;
    if (wakes) syscall(SYS_futex, &value, FUTEX_WAKE, INT_MAX);
  }

  void await_change(uint32_t from, bool sleeps) const {
    while (value == from) {
      if (sleeps) syscall(SYS_futex, &value, FUTEX_WAIT, from, nullptr);
    }
  }
};

struct Flags {
  Flag reader_is_waiting;
  Flag frame;
  Flag frame_for_crowd;
};

// Maps the file, which it creates if need be.
Flags& flags_in(const std::string& path);

inline int64_t now_ns() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

// Keeps the core awake, as a camera's thread is when it has a frame.
inline void pass_time(std::chrono::microseconds time) {
  for (const auto end = std::chrono::steady_clock::now() + time;
       std::chrono::steady_clock::now() < end;) {
  }
}

// Names are shared by the whole machine.
inline std::string fresh_channel_name() {
  static int count = 0;
  return "bench-" + std::to_string(getpid()) + "-" + std::to_string(++count);
}

// reader.cpp lists what it can be told.
class Reader : public test::Process {
 public:
  Reader(int device, const std::string& flags)
      : Process({test::built("bin/cuvis-cuda-bench"), "reader", std::to_string(device), flags}),
        flags_(flags_in(flags)) {}

  Flags& flags() const { return flags_; }

  template <class... Word>
  void tell(const Word&... words) const {
    std::ostringstream line;
    ((line << words << ' '), ...);
    write_line(line.str());
  }

  // Throws the reader's error.
  int64_t answer() {
    const std::string line = read_line();
    if (!line.starts_with("= ")) throw std::runtime_error("the reader says: " + line);
    return std::stoll(line.substr(2));
  }

  template <class... Word>
  int64_t ask(const Word&... words) {
    tell(words...);
    return answer();
  }

  // Call it once after each command that awaits something. It returns when the reader has begun to.
  void await_waiting() {
    ++waits_;
    for (const int64_t limit = now_ns() + 5'000'000'000;
         flags_.reader_is_waiting.value != waits_;) {
      if (now_ns() > limit) throw std::runtime_error("the reader says: " + read_line());
    }
  }

 private:
  Flags& flags_;
  uint32_t waits_ = 0;
};

}  // namespace bench
