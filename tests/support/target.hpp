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

// Keeps later cases of a batch out of this process. False if an earlier case has used it: the
// running case must then return, and is started again in a new process.
bool claim_process();

}  // namespace test

#define SKIP_UNLESS(condition, reason) \
  if (!(condition)) return test::skip(reason)

// For a case that needs the library or the driver unstarted, or changes the process for good.
#define NEEDS_OWN_PROCESS() \
  if (!test::claim_process()) return

#define NEEDS_CUDA() SKIP_UNLESS(!test::on_host(), "needs a CUDA driver")
// Its injected faults and counts of calls last as long as the process.
#define NEEDS_SIMULATOR()                                                     \
  SKIP_UNLESS(test::on_simulator(), "needs the simulated driver's controls"); \
  NEEDS_OWN_PROCESS()
#define NEEDS_GPU() SKIP_UNLESS(test::on_gpu(), "needs a real GPU")
