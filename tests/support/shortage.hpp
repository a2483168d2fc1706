#pragma once

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>
#include <thread>
#include <vector>

#include "support/checks.hpp"

namespace test {

// Lowers one of the process's soft limits while it lives.
class LoweredLimit {
 public:
  using Resource = decltype(RLIMIT_AS);

  LoweredLimit(Resource resource, rlim_t most) : resource_(resource) {
    REQUIRE(getrlimit(resource, &usual_) == 0);
    const rlimit lowered{std::min(most, usual_.rlim_max), usual_.rlim_max};
    REQUIRE(setrlimit(resource, &lowered) == 0);
  }
  LoweredLimit(const LoweredLimit&) = delete;
  LoweredLimit& operator=(const LoweredLimit&) = delete;
  ~LoweredLimit() { setrlimit(resource_, &usual_); }

 private:
  Resource resource_;
  rlimit usual_{};
};

// Takes all the file descriptors that the process may open, but some.
class Hoard {
 public:
  explicit Hoard(unsigned spare) {
    for (int file = 0; (file = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)) >= 0;)
      files_.push_back(file);
    for (; spare > 0; --spare, files_.pop_back()) close(files_.back());
  }
  Hoard(const Hoard&) = delete;
  Hoard& operator=(const Hoard&) = delete;
  ~Hoard() {
    for (const int file : files_) close(file);
  }

 private:
  std::vector<int> files_;
};

// While it lives, the process can open no file. It fills the file table, because a tiny limit would
// also ruin the driver's context.
class NoFileDescriptors {
  LoweredLimit limit_{RLIMIT_NOFILE, 256};
  Hoard hoard_{0};
};

inline bool can_start_thread() try {
  std::thread([] {}).join();
  return true;
} catch (const std::system_error&) {
  return false;
}

}  // namespace test

#define NEEDS_NO_UBSAN()                                                                \
  SKIP_UNLESS(dlsym(RTLD_DEFAULT, "__ubsan_handle_dynamic_type_cache_miss") == nullptr, \
              "UBSan needs file descriptors of its own")

#define NEEDS_NO_SHADOW_MEMORY()                                 \
  SKIP_UNLESS(dlsym(RTLD_DEFAULT, "__asan_init") == nullptr &&   \
                  dlsym(RTLD_DEFAULT, "__tsan_init") == nullptr, \
              "ASan and TSan abort when they cannot map memory")
