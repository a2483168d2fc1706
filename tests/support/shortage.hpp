#pragma once

#include <dlfcn.h>
#include <sys/resource.h>

#include <algorithm>
#include <system_error>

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

// While it lives, the process can open no file.
class NoFileDescriptors : LoweredLimit {
 public:
  NoFileDescriptors() : LoweredLimit(RLIMIT_NOFILE, 3) {}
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
