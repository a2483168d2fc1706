#pragma once

#include <string>
#include <vector>

namespace test {

// What the suite runs against, as CUVIS_CUDA_TEST_TARGET names it: host (the default), simulated
// or gpu.
bool on_host();
bool on_simulator();
bool on_gpu();

int device();
// The backends of that device.
std::vector<int> backends();

// Reports the running case as skipped. A run in which every case was skipped exits with 77.
void skip(const std::string& reason);
unsigned skipped_cases();

}  // namespace test

#define SKIP_UNLESS(condition, reason) \
  if (!(condition)) return test::skip(reason)

#define NEEDS_CUDA() SKIP_UNLESS(!test::on_host(), "needs a CUDA driver")
#define NEEDS_SIMULATOR() SKIP_UNLESS(test::on_simulator(), "needs the simulated driver's controls")
#define NEEDS_GPU() SKIP_UNLESS(test::on_gpu(), "needs a real GPU")
