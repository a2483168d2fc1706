#include "word_kernels.hpp"

#include <array>

namespace bench {
namespace {

constexpr const char* kCode = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry write_word(.param .u64 target, .param .u32 word) {
  .reg .b64 %to;
  .reg .b32 %value;
  ld.param.u64 %to, [target];
  ld.param.u32 %value, [word];
  st.u32 [%to], %value;
  ret;
}
.visible .entry copy_word(.param .u64 target, .param .u64 source) {
  .reg .b64 %to, %from;
  .reg .b32 %value;
  ld.param.u64 %to, [target];
  ld.param.u64 %from, [source];
  ld.u32 %value, [%from];
  st.u32 [%to], %value;
  ret;
}
)";

}  // namespace

WordKernels::WordKernels() {
  CUmodule module = nullptr;
  check(DRIVER(cuModuleLoadDataEx, 2010)(&module, kCode, 0, nullptr, nullptr));
  check(DRIVER(cuModuleGetFunction, 2000)(&write_, module, "write_word"));
  check(DRIVER(cuModuleGetFunction, 2000)(&copy_, module, "copy_word"));
  check(DRIVER(cuStreamCreate, 2000)(&stream_, CU_STREAM_NON_BLOCKING));
  check(DRIVER(cuMemHostAlloc, 2020)(&pinned_word_, sizeof(uint32_t), CU_MEMHOSTALLOC_DEVICEMAP));
}

void WordKernels::launch_write(const void* target, uint32_t word) const {
  std::array<void*, 2> arguments{static_cast<void*>(&target), &word};
  check(launch_(write_, 1, 1, 1, 1, 1, 1, 0, stream_, arguments.data(), nullptr));
}

uint32_t WordKernels::read(const void* source) const {
  const void* target = pinned_word_;
  std::array arguments{static_cast<void*>(&target), static_cast<void*>(&source)};
  check(launch_(copy_, 1, 1, 1, 1, 1, 1, 0, stream_, arguments.data(), nullptr));
  check(synchronize_(stream_));
  return *static_cast<const uint32_t*>(pinned_word_);
}

}  // namespace bench
