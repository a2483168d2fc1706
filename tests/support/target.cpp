#include "support/target.hpp"

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "cuvis_cuda.h"

namespace test {
namespace {

unsigned skips = 0;

std::string_view target() {
  const char* name = std::getenv("CUVIS_CUDA_TEST_TARGET");
  return name == nullptr ? "host" : name;
}

}  // namespace

bool on_host() { return !on_simulator() && !on_gpu(); }
bool on_simulator() { return target() == "simulated"; }
bool on_gpu() { return target() == "gpu"; }

int device() { return on_host() ? CUVIS_CUDA_DEVICE_HOST : 0; }

std::vector<int> backends() {
  if (on_host()) return {CUVIS_CUDA_IPC_BACKEND_HOST};
  return {CUVIS_CUDA_IPC_BACKEND_POOL, CUVIS_CUDA_IPC_BACKEND_LEGACY, CUVIS_CUDA_IPC_BACKEND_VMM};
}

void skip(const std::string& reason) {
  std::printf("SKIPPED: %s\n", reason.c_str());
  ++skips;
}

unsigned skipped_cases() { return skips; }

}  // namespace test
