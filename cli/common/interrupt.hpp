#pragma once

#include "common/clock.hpp"

// Handles SIGINT, SIGTERM and SIGHUP. The first signal only sets a flag, which the program checks
// wherever it can stop cleanly. Another signal a second or more later ends the program at once.
namespace cli::interrupt {

void start_catching();

// The number of the first signal caught, or 0.
int caught();
Clock::time_point time_caught();
void throw_if_caught();
// A file descriptor for poll(), which is readable from the first signal on.
int descriptor();
// Returns early once a signal is caught.
void sleep_until(Clock::time_point time);

// Ends the process with the caught signal, so that a shell script that runs it stops too.
void reraise();

}  // namespace cli::interrupt
