#pragma once

#include <cstdint>
#include <string>

#include "base/clock.hpp"

namespace cli {

// A bar that appears on a terminal once the work has taken a while, and goes with its scope.
class ProgressBar {
 public:
  explicit ProgressBar(std::string label);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // Throws if the user has interrupted the program.
  void update(uint64_t done, uint64_t total);

 private:
  std::string label_;
  Clock::time_point next_drawing_;
};

}  // namespace cli
