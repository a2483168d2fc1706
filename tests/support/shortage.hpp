#pragma once

#include <dlfcn.h>
#include <sys/resource.h>

#include "support/checks.hpp"

namespace test {

// While it lives, the process can open no file.
class NoFileDescriptors {
 public:
  NoFileDescriptors() {
    REQUIRE(getrlimit(RLIMIT_NOFILE, &usual_) == 0);
    const rlimit none{3, usual_.rlim_max};
    REQUIRE(setrlimit(RLIMIT_NOFILE, &none) == 0);
  }
  NoFileDescriptors(const NoFileDescriptors&) = delete;
  NoFileDescriptors& operator=(const NoFileDescriptors&) = delete;
  ~NoFileDescriptors() { setrlimit(RLIMIT_NOFILE, &usual_); }

 private:
  rlimit usual_{};
};

}  // namespace test

#define NEEDS_NO_UBSAN()                                                                \
  SKIP_UNLESS(dlsym(RTLD_DEFAULT, "__ubsan_handle_dynamic_type_cache_miss") == nullptr, \
              "UBSan needs file descriptors of its own")
