#include <string>
#include <string_view>
#include <vector>

#include "support/files.hpp"
#include "thrown.hpp"

namespace {

struct Line {
  float slope;
  float intercept;
};

// nvcc no longer compiles texture references.
constexpr std::string_view kFetchTexel = R"(
.version 7.0
.target sm_75
.address_size 64
.global .texref table;
.visible .entry fetch(.param .u64 target, .param .u32 position)
{
  .reg .b64 %address;
  .reg .s32 %position;
  .reg .f32 %texel<4>;
  ld.param.u64 %address, [target];
  ld.param.u32 %position, [position];
  cvta.to.global.u64 %address, %address;
  tex.1d.v4.f32.s32 {%texel0, %texel1, %texel2, %texel3}, [table, {%position}];
  st.global.f32 [%address], %texel0;
  st.global.f32 [%address+4], %texel1;
  ret;
}
)";

std::string kernels() { return test::built("bin/wrapper_kernels.ptx"); }

}  // namespace

TEST_CASE("C++: a kernel takes buffers and views as pointers, and values as they are") {
  NEEDS_GPU();
  const std::vector<uint16_t> values{1, 2, 3, 4};
  const cc::Buffer source = cc::allocate_from(0, values.data(), values.size());
  const cc::Buffer target = cc::allocate(0, 4 * sizeof(float));
  cc::fill(target, -1.0F);

  const cc::Function apply = cc::Module::load_file(0, kernels()).function("apply");
  apply.launch({{1}, {32}}, source, cc::View<float>(target), Line{2, 0.5F}, uint8_t{3});
  cc::synchronize(0);
  CHECK(cc::download<float>(target) == std::vector<float>{102.5F, 104.5F, 106.5F, -1});
}

TEST_CASE("C++: a launch has the shape that it was given") {
  NEEDS_GPU();
  const cc::Stream stream(0);
  const cc::Buffer shape = cc::allocate(0, 7 * sizeof(uint32_t));
  const cc::Function report = cc::Module::load_file(0, kernels()).function("report_shape");
  report.launch({{2, 3, 4}, {5, 6, 7}, 1024, stream.get()}, shape);
  stream.synchronize();
  CHECK(cc::download<uint32_t>(shape) == std::vector<uint32_t>{2, 3, 4, 5, 6, 7, 1024});
}

TEST_CASE("C++: a global is a buffer that kernels see") {
  NEEDS_GPU();
  const auto kernel_module = cc::Module::load(0, test::read_file(kernels()));
  const cc::Buffer bias = kernel_module.global("bias");
  CHECK(cc::download<float>(bias) == std::vector<float>{100});
  kernel_module.function("clear_bias").launch({});
  cc::synchronize(0);
  CHECK(cc::download<float>(bias) == std::vector<float>{0});
}

TEST_CASE("C++: a kernel fetches from the buffer that its texture is bound to") {
  NEEDS_GPU();
  const auto kernel_module = cc::Module::load(0, kFetchTexel);
  const std::vector<float> texels{1, 2, 3, 4, 5, 6};
  kernel_module.texture("table").bind(cc::allocate_from(0, texels.data(), texels.size()),
                                      cc::Format::kFloat32, 2);
  const cc::Buffer target = cc::allocate(0, 2 * sizeof(float));
  kernel_module.function("fetch").launch({}, target, int32_t{2});
  cc::synchronize(0);
  CHECK(cc::download<float>(target) == std::vector<float>{5, 6});
}

TEST_CASE("C++: a module and its kernels report what C reports") {
  NEEDS_CUDA();
  cc::JitOptions options;
  options.verbose = true;
  const auto kernel_module = cc::Module::load_file(0, kernels(), options);
  auto expected = test::sized<cuvis_cuda_module_info_t>();
  REQUIRE_OK(cuvis_cuda_module_get_info(kernel_module.get(), &expected));
  CHECK_EQ(kernel_module.info().compile_ms, expected.compile_ms);
  CHECK_EQ(kernel_module.info().info_log, std::string(expected.info_log));

  const cc::Function report = kernel_module.function("report_shape");
  CHECK_EQ(report.attributes().max_threads_per_block, 1024);
  CHECK_EQ(kernel_module.global("bias").size(), sizeof(float));
  CHECK_THROWN(report.launch({{1}, {2048}}, nullptr), kLimit, "");
  CHECK_THROWN(kernel_module.function("absent"), kNotFound, "absent");
  CHECK_THROWN(kernel_module.texture("absent"), kNotFound, "absent");
}

TEST_CASE("C++: a module that cannot be loaded throws the reason") {
  CHECK_THROWN(cc::Module::load(cc::kHostDevice, kFetchTexel), kNotAvailable, "host");
  if (test::on_host()) return;
  CHECK_THROWN(cc::Module::load(0, kFetchTexel.substr(0, kFetchTexel.size() / 2)), kCompile, "");
  cc::JitOptions options;
  options.threads_per_block = 64;
  options.target = 75;
  CHECK_THROWN(cc::Module::load(0, kFetchTexel, options), kArgument, "target");
  CHECK_THROWN(cc::Module::load_file(0, kernels(), options), kArgument, "target");
}

TEST_CASE("C++: each JIT option sets its own field or flag") {
  CHECK_EQ(cc::detail::for_c(cc::JitOptions{}).flags, 0);
  const auto first =
      cc::detail::for_c(cc::JitOptions{32, 64, 0, 75, cc::JitFallback::kPreferBinary, true});
  CHECK_EQ(first.flags, CUVIS_CUDA_JIT_OPTIMIZATION_SET | CUVIS_CUDA_JIT_DEBUG_INFO);
  CHECK_EQ(first.max_registers, 32);
  CHECK_EQ(first.threads_per_block, 64);
  CHECK_EQ(first.target, 75);
  CHECK_EQ(first.fallback, CUVIS_CUDA_JIT_PREFER_BINARY);

  cc::JitOptions options;
  options.line_info = true;
  CHECK_EQ(cc::detail::for_c(options).flags, CUVIS_CUDA_JIT_LINE_INFO);
  options.verbose = true;
  CHECK_EQ(cc::detail::for_c(options).flags, CUVIS_CUDA_JIT_LINE_INFO | CUVIS_CUDA_JIT_VERBOSE);
  options.optimization_level = 3;
  CHECK_EQ(cc::detail::for_c(options).optimization_level, 3);
}
