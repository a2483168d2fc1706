#pragma once

#include <array>
#include <functional>
#include <string>

namespace simulated {

struct LaunchShape {
  std::array<unsigned, 3> grid;
  unsigned threads;
  unsigned shared_bytes;
};

// The library's own kernels run from their source, a thread after another, with every access
// checked. Any other kernel gives no work.
std::function<void()> work_of_kernel(const std::string& name, const LaunchShape& shape,
                                     void** arguments);
// The part of work_of_kernel() that knows the flag kernels.
std::function<void()> work_of_flag_kernel(const std::string& name, const LaunchShape& shape,
                                          void** arguments);

}  // namespace simulated
