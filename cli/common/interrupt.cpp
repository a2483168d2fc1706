#include "common/interrupt.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <atomic>
#include <chrono>
#include <csignal>

#include "common/failure.hpp"

namespace cli::interrupt {
namespace {

std::atomic<int> caught_signal = 0;
std::atomic<Clock::time_point> caught_at;
// An eventfd. The handler may run on a driver's thread, so a poll() cannot count on EINTR.
int wake_up = -1;

void on_signal(int number) {
  if (caught_signal == 0) {
    caught_at = Clock::now();
    caught_signal = number;
    eventfd_write(wake_up, 1);
  } else if (Clock::now() - caught_at.load() >= std::chrono::seconds(1)) {
    // An earlier repeat is ignored, because timeout(1) sends its signal twice.
    reraise();
  }
}

}  // namespace

void start_catching() {
  wake_up = eventfd(0, EFD_CLOEXEC);
  if (wake_up < 0) fail_system("cannot wait for signals");
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
  // Under nohup SIGHUP stays ignored, so that the program outlives its terminal.
  if (std::signal(SIGHUP, on_signal) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);
}

int caught() { return caught_signal; }

Clock::time_point time_caught() { return caught_at; }

void throw_if_caught() {
  if (caught() != 0) throw Failure("cancelled", "interrupted");
}

int descriptor() { return wake_up; }

void sleep_until(Clock::time_point time) {
  pollfd readable{.fd = wake_up, .events = POLLIN};
  for (auto now = Clock::now(); now < time && caught() == 0; now = Clock::now()) {
    const int64_t left = std::chrono::nanoseconds(time - now).count();
    const timespec limit{.tv_sec = left / std::nano::den, .tv_nsec = left % std::nano::den};
    ppoll(&readable, 1, &limit, nullptr);
  }
}

void reraise() {
  std::signal(caught(), SIG_DFL);
  std::raise(caught());
}

}  // namespace cli::interrupt
