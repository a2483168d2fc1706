#pragma once

#include "base/clock.hpp"

// SIGINT, SIGTERM and SIGHUP ask the program to stop, which it does at the next point where it can
// tidy up. Asking again a second or more later ends it at once.
namespace cli::interrupt {

void start_catching();

// The signal that asked, or 0.
int caught();
Clock::time_point time_caught();
void throw_if_caught();
// Becomes readable, and stays so, once a signal is caught.
int descriptor();
void wait();
// Returns early once a signal is caught.
void sleep_until(Clock::time_point time);

// Ends the process by the signal that was caught, so that a shell stops its script too.
void pass_on();

}  // namespace cli::interrupt
