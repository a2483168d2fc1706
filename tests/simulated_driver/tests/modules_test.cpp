#include <array>
#include <string>

#include "bare_calls.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"

using namespace facts;

namespace {

std::string code(const std::string& kind) {
  return test::read_file(test::built("tests/simulated_driver/tests/kernels." + kind));
}

CUmodule load(const std::string& kind) {
  CUmodule module = nullptr;
  REQUIRE_CU(DRIVER(cuModuleLoadDataEx, 2010)(&module, code(kind).c_str(), 0, nullptr, nullptr));
  return module;
}

CUfunction kernel(const std::string& kind) {
  CUfunction function = nullptr;
  REQUIRE_CU(DRIVER(cuModuleGetFunction, 2000)(&function, load(kind), "look_up"));
  return function;
}

}  // namespace

TEST_CASE("driver: a module's variable has its size and its first values") {
  const test::ScopedContext context;
  for (const std::string kind : {"ptx", "fatbin"}) {
    CAPTURE(kind);
    CUmodule module = load(kind);
    CUdeviceptr start = 0;
    size_t size = 0;
    REQUIRE_CU(DRIVER(cuModuleGetGlobal, 3020)(&start, &size, module, "table"));
    CHECK_EQ(size, 12);
    CHECK_EQ(read_word(start + 8), 7);
    CHECK_EQ(DRIVER(cuModuleGetGlobal, 3020)(&start, &size, module, "chair"), CUDA_ERROR_NOT_FOUND);
    REQUIRE_CU(DRIVER(cuModuleUnload, 2000)(module));
  }
}

TEST_CASE("driver: a kernel's parameters are aligned and end with INVALID_VALUE") {
  const test::ScopedContext context;
  for (const std::string kind : {"ptx", "fatbin"}) {
    CAPTURE(kind);
    CUfunction function = kernel(kind);
    size_t offset = 0;
    size_t size = 0;
    REQUIRE_CU(DRIVER(cuFuncGetParamInfo, 12040)(function, 1, &offset, &size));
    CHECK_EQ(offset, 8);
    CHECK_EQ(size, 8);
    CHECK_EQ(DRIVER(cuFuncGetParamInfo, 12040)(function, 2, &offset, &size),
             CUDA_ERROR_INVALID_VALUE);
  }
}

TEST_CASE("driver: a launch past the device's limits is refused") {
  const test::ScopedContext context;
  CUfunction function = kernel("ptx");
  uint64_t zero = 0;
  std::array<void*, 2> arguments{&zero, &zero};
  const auto launch = [&](unsigned grid_y, unsigned threads, unsigned shared_size) {
    return DRIVER(cuLaunchKernel, 4000)(function, 1, grid_y, 1, threads, 1, 1, shared_size, nullptr,
                                        arguments.data(), nullptr);
  };
  CHECK_EQ(launch(65535, 1024, 48 << 10), CUDA_SUCCESS);
  CHECK_EQ(launch(0, 1, 0), CUDA_ERROR_INVALID_VALUE);
  CHECK_EQ(launch(65536, 1, 0), CUDA_ERROR_INVALID_VALUE);
  CHECK_EQ(launch(1, 1025, 0), CUDA_ERROR_INVALID_VALUE);
  CHECK_EQ(launch(1, 1, 49 << 10), CUDA_ERROR_INVALID_VALUE);
  REQUIRE_CU(DRIVER(cuCtxSynchronize, 2000)());
}

TEST_CASE("driver: broken PTX leaves an error log and its size") {
  const test::ScopedContext context;
  std::array<char, 4096> log{};
  std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 2> values{log.data(), as_pointer(log.size())};
  CUmodule module = nullptr;
  CHECK_EQ(DRIVER(cuModuleLoadDataEx, 2010)(&module, (code("ptx") + "}").c_str(), 2, options.data(),
                                            values.data()),
           CUDA_ERROR_INVALID_PTX);
  CHECK_NE(std::string(log.data()).find("syntax error"), std::string::npos);
  CHECK_GT(address_of(values[1]), 0);
  CHECK_LT(address_of(values[1]), log.size());
}

TEST_CASE("driver: threads per block cannot be combined with a target") {
  const test::ScopedContext context;
  std::array options{CU_JIT_THREADS_PER_BLOCK, CU_JIT_TARGET};
  std::array values{as_pointer(128), as_pointer(CU_TARGET_COMPUTE_90)};
  CUmodule module = nullptr;
  CHECK_EQ(DRIVER(cuModuleLoadDataEx, 2010)(&module, code("ptx").c_str(), 2, options.data(),
                                            values.data()),
           CUDA_ERROR_INVALID_VALUE);
}
