#pragma once

#include <cstdint>
#include <string>

#include "base/immovable.hpp"
#include "common/clock.hpp"

namespace cli {

// A progress bar on a terminal. It appears only if the work takes a while, and its destructor
// erases it.
class ProgressBar : cuvis_cuda::impl::Immovable {
 public:
  explicit ProgressBar(std::string label);
  ~ProgressBar();

  // Throws if the user has interrupted the program.
  void update(uint64_t done, uint64_t total);

 private:
  std::string label_;
  Clock::time_point next_drawing_;
};

}  // namespace cli
