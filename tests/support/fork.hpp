#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

namespace test {

// Counts the caller too.
inline int running_threads() {
  int count = 0;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string status;
    std::getline(std::ifstream(thread.path() / "stat"), status);
    count += status.find(") R ") != std::string::npos || status.find(") D ") != std::string::npos
                 ? 1
                 : 0;
  }
  return count;
}

// A fork for a child that allocates. GCC 12's ASan does not lock its allocator around a fork, so
// the child would wait for ever for a lock that another thread held. Under ASan this therefore
// first waits up to a second for the other threads to sleep.
inline pid_t fork_to_allocate() {
#ifdef __SANITIZE_ADDRESS__
  for (int waited = 0; waited < 1000 && running_threads() > 1; ++waited) usleep(1000);
#endif
  return fork();
}

}  // namespace test
