#pragma once

#include <cstdint>
#include <cstdio>

#include "support/emulator.hpp"
#include "support/target.hpp"

namespace survival {

#ifdef IS_SANITIZED
constexpr bool kIsSanitized = true;
#else
constexpr bool kIsSanitized = false;
#endif

// How often to do something on this target and in this build.
inline uint64_t scaled(uint64_t full) {
  if (test::on_gpu() || test::emulator::is_in_use()) return full / 10;
  if (!kIsSanitized) return full;
  std::printf("a sanitized build does %lu of the %lu\n", full / 20, full);
  return full / 20;
}

}  // namespace survival
