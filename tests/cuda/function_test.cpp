#include <array>

#include "modules.hpp"
#include "support/driver.hpp"

using namespace test;

TEST_CASE("a function tells its attributes") {
  NEEDS_CUDA();
  auto gpu = sized<cuvis_cuda_device_properties_t>();
  auto attributes = sized<cuvis_cuda_function_attributes_t>();
  REQUIRE_OK(cuvis_cuda_device_get_properties(0, &gpu));
  REQUIRE_OK(cuvis_cuda_function_get_attributes(function_of(load_ptx(), "add"), &attributes));
  CHECK(attributes.max_threads_per_block == 1024);
  CHECK(attributes.registers > 0);
  CHECK(attributes.shared_bytes + attributes.local_bytes == 0);
  CHECK(attributes.binary_version == 10 * gpu.compute_major + gpu.compute_minor);
}

TEST_CASE("a launch has the grid, the block and the shared memory that it was given") {
  NEEDS_GPU();
  const Mem values = allocate(7 * sizeof(uint32_t));
  const Function shape = function_of(load_ptx(), "shape");
  // The second is more than a kernel gets without asking.
  for (const uint32_t shared : {16U, 60000U}) {
    REQUIRE_OK(launch(shape, {sizeof(cuvis_cuda_launch_t), {2, 3, 4}, {5, 0, 7}, shared},
                      view_of(values).device_ptr));
    CHECK((numbers_in(values) == Numbers{2, 3, 4, 5, 1, 7, shared}));
  }
}

TEST_CASE("a kernel runs on its stream, and reads a buffer that was freed meanwhile") {
  NEEDS_GPU();
  const Function add = function_of(load_ptx(), "add");
  check_adds(add);
  Mem values = buffer_of_values(Numbers{1, 2, 3});
  const Mem result = allocate(12);
  HeldStream stream;
  auto shape = one_block(3);
  shape.stream = stream.get();
  REQUIRE_OK(launch(add, shape, view_of(values).device_ptr, 10U));
  REQUIRE_OK(cuvis_cuda_mem_copy_async(result, 0, values, 0, 12, stream.get()));
  CHECK((numbers_in(values) == Numbers{1, 2, 3}));
  values.reset();
  const Mem next = buffer_of_values(Numbers{7, 7, 7});
  stream.release();
  CHECK((numbers_in(result) == Numbers{11, 12, 13}));
  CHECK((numbers_in(next) == Numbers{7, 7, 7}));
}

TEST_CASE("a launch that is too large or has the wrong arguments is refused, naming the limit") {
  NEEDS_CUDA();
  const Function add = function_of(load_ptx(), "add");
  const Mem values = buffer_of_values(Numbers{1});
  const void* pointer = view_of(values).device_ptr;
  const auto with = [&](cuvis_cuda_launch_t shape) {
    shape.struct_size = sizeof shape;
    return launch(add, shape, pointer, 1U);
  };
  CHECK_FAILS(with({.grid = {1, 65536}}), LIMIT, "65,536 blocks in y", "65,535");
  CHECK_FAILS(with({.block = {1, 1, 65}}), LIMIT, "65 threads in z");
  CHECK_FAILS(with({.block = {64, 32}}), LIMIT, "2048 threads", "at most 1024");
  CHECK_FAILS(with({.shared_bytes = uint64_t{1} << 32}), LIMIT, "shared memory");
  const auto shape = one_block(1);
  CHECK_FAILS(launch(add, shape, pointer), ARGUMENT, "add takes 2 argument(s), not 1");
  const std::array<const void*, 2> with_null{static_cast<const void*>(&pointer), nullptr};
  CHECK_FAILS(cuvis_cuda_function_launch(add, &shape, with_null.data(), 2), ARGUMENT,
              "argument 1 is NULL");
  CHECK((numbers_in(values) == Numbers{1}));
}

TEST_CASE("a texture reference fetches from the buffer that it keeps alive") {
  NEEDS_CUDA();
  Module module = load_ptx();
  Function fetch = function_of(module, "fetch");
  Texture texture;
  REQUIRE_OK(cuvis_cuda_module_get_texture(module, "samples", texture.out()));
  module.reset();
  const Mem values = allocate(3 * sizeof(uint32_t));
  const uint64_t before = counters().live_bytes;
  for (const int channels : {1, 2}) {
    REQUIRE_OK(cuvis_cuda_texture_bind(
        texture, buffer_of_values(std::vector<uint16_t>{7, 8, 9, 10, 60000, 12}),
        CUVIS_CUDA_FORMAT_UINT16, channels));
    CHECK(counters().live_bytes == 2 * before);
    REQUIRE_OK(launch(fetch, one_block(3), view_of(values).device_ptr));
    if (on_gpu())
      CHECK((numbers_in(values) == (channels == 1 ? Numbers{7, 8, 9} : Numbers{7, 9, 60000})));
  }
  texture.reset();
  fetch.reset();
  CHECK(counters().live_bytes == before);
}

TEST_CASE("a buffer that cannot be a texture is refused") {
  NEEDS_CUDA();
  Texture texture;
  REQUIRE_OK(cuvis_cuda_module_get_texture(load_ptx(), "samples", texture.out()));
  const Mem mem = allocate(24);
  Mem slice;
  REQUIRE_OK(cuvis_cuda_mem_slice(mem, 4, 8, slice.out()));
  constexpr int kFloat = CUVIS_CUDA_FORMAT_FLOAT32;
  CHECK_FAILS(cuvis_cuda_texture_bind(texture, slice, kFloat, 1), ARGUMENT, "multiple of 512");
  CHECK_FAILS(cuvis_cuda_texture_bind(texture, mem, kFloat, 3), ARGUMENT, "1, 2 or 4");
  CHECK_FAILS(cuvis_cuda_texture_bind(texture, mem, kFloat, 4), ARGUMENT, "texels of 16 bytes");
  CHECK_FAILS(cuvis_cuda_texture_bind(texture, mem, CUVIS_CUDA_FORMAT_FLOAT64, 1), ARGUMENT,
              "float64");
  CHECK_FAILS(cuvis_cuda_texture_bind(texture, allocate(8, 0, CUVIS_CUDA_DEVICE_HOST), kFloat, 1),
              ARGUMENT, "host device");
}

TEST_CASE("a module whose texture is bound to its own global is still unloaded") {
  NEEDS_SIMULATOR();
  {
    const Module module = load_ptx();
    Texture texture;
    Mem global;
    REQUIRE_OK(cuvis_cuda_module_get_texture(module, "samples", texture.out()));
    REQUIRE_OK(cuvis_cuda_module_get_global(module, "bias", global.out()));
    REQUIRE_OK(cuvis_cuda_texture_bind(texture, global, CUVIS_CUDA_FORMAT_UINT32, 1));
  }
  CHECK(simulator::live_modules() == 0);
}
