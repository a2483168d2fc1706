#pragma once

#include "support/sharing.hpp"
#include "survival/footprint.hpp"

namespace survival {

// The footprint, once all that has been freed is gone.
inline std::string footprint_at_rest() {
  std::string now;
  const auto is_still = [&] {
    const std::string earlier = std::exchange(now, footprint());
    return now == earlier && test::has(now, " 0 passing") && test::has(now, " 0 bytes");
  };
  if (!test::eventually(is_still)) throw std::runtime_error("the process still has " + now);
  return now;
}

// The footprint, once other threads and processes have had time to bring it back to this one.
inline std::string footprint_nearest(const std::string& baseline) {
  std::string now;
  test::eventually([&] { return (now = footprint()) == baseline; });
  return now;
}

}  // namespace survival
