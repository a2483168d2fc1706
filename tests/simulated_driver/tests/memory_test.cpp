#include <array>
#include <vector>

#include "bare_calls.hpp"
#include "support/checks.hpp"

using namespace facts;

namespace {

template <class Value = unsigned>
Value attribute(CUpointer_attribute which, CUdeviceptr address) {
  Value value{};
  auto* target = static_cast<void*>(&value);
  REQUIRE_CU(DRIVER(cuPointerGetAttributes, 7000)(1, &which, &target, address));
  return value;
}

unsigned type_of(CUdeviceptr address) {
  return attribute(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address);
}

size_t range_size(CUdeviceptr address) {
  return attribute<size_t>(CU_POINTER_ATTRIBUTE_RANGE_SIZE, address);
}

}  // namespace

TEST_CASE("driver: an allocation has its exact size and a context") {
  const test::ScopedContext context;
  const CUdeviceptr start = allocate(1000);
  CHECK_EQ(type_of(start + 999), CU_MEMORYTYPE_DEVICE);
  CHECK_EQ(range_size(start + 999), 1000);
  CHECK_EQ(attribute<CUdeviceptr>(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, start + 999), start);
  CHECK_EQ(attribute<CUcontext>(CU_POINTER_ATTRIBUTE_CONTEXT, start), current_context());
  CHECK_EQ(attribute(CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE, start), 1);
  CHECK_EQ(attribute(CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES, start), 0);
}

TEST_CASE("driver: pageable memory has no type until it is registered") {
  const test::ScopedContext context;
  std::vector<char> memory(kSize);
  const CUdeviceptr start = address_of(memory.data());
  CHECK_EQ(type_of(start), 0);
  CHECK_EQ(attribute<int>(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, start), -2);
  size_t size = 0;
  CHECK_EQ(DRIVER(cuMemGetAddressRange, 3020)(nullptr, &size, start), CUDA_ERROR_NOT_FOUND);

  REQUIRE_CU(DRIVER(cuMemHostRegister, 6050)(memory.data(), kSize, 0));
  CHECK_EQ(type_of(start), CU_MEMORYTYPE_HOST);
  CHECK_EQ(DRIVER(cuMemHostRegister, 6050)(memory.data(), kSize, 0),
           CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  REQUIRE_CU(DRIVER(cuMemHostUnregister, 4000)(memory.data()));
  CHECK_EQ(DRIVER(cuMemHostUnregister, 4000)(memory.data()), CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
}

TEST_CASE("driver: managed memory passes for device memory and has no legacy handle") {
  const test::ScopedContext context;
  CUdeviceptr start = 0;
  REQUIRE_CU(DRIVER(cuMemAllocManaged, 6000)(&start, kSize, CU_MEM_ATTACH_GLOBAL));
  CHECK_EQ(type_of(start), CU_MEMORYTYPE_DEVICE);
  CHECK_EQ(attribute(CU_POINTER_ATTRIBUTE_IS_MANAGED, start), 1);
  CHECK_EQ(attribute(CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE, start), 0);
  REQUIRE_CU(DRIVER(cuMemFree, 3020)(start));
}

TEST_CASE("driver: a mapping reports its reservation as an attribute and itself as its range") {
  const test::ScopedContext context;
  const CUdeviceptr reserved = reserve(3 * kSize);
  const auto handle = create_physical();
  const CUdeviceptr mapped = map(handle, reserved + kSize);
  CHECK_EQ(type_of(reserved), 0);
  CHECK_EQ(range_size(mapped), 3 * kSize);
  CHECK_EQ(attribute(CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES, mapped), kFd);
  CHECK_EQ(attribute<CUcontext>(CU_POINTER_ATTRIBUTE_CONTEXT, mapped), nullptr);

  CUdeviceptr start = 0;
  size_t size = 0;
  REQUIRE_CU(DRIVER(cuMemGetAddressRange, 3020)(&start, &size, mapped + 100));
  CHECK_EQ(start, mapped);
  CHECK_EQ(size, kSize);
  CUmemGenericAllocationHandle retained = 0;
  REQUIRE_CU(DRIVER(cuMemRetainAllocationHandle, 11000)(&retained, as_pointer(mapped + 100)));
  CHECK_EQ(retained, handle);
}

TEST_CASE("driver: a copy runs from one mapping into the next") {
  const test::ScopedContext context;
  const CUdeviceptr start = map(create_physical(), reserve(2 * kSize));
  map(create_physical(), start + kSize);
  const std::array<uint32_t, 2> words{1, 2};
  REQUIRE_CU(DRIVER(cuMemcpyHtoD, 3020)(start + kSize - 4, words.data(), sizeof words));
  CHECK_EQ(read_word(start + kSize - 4), 1);
  CHECK_EQ(read_word(start + kSize), 2);
}

TEST_CASE("driver: pool memory names its pool and loses its handle types when imported") {
  const test::ScopedContext context;
  CUmemoryPool pool = create_pool();
  const CUdeviceptr start = allocate_from(pool, 1000);
  CHECK_EQ(range_size(start), 1000);
  CHECK_EQ(attribute<CUmemoryPool>(CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, start), pool);
  CHECK_EQ(attribute(CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES, start), kFd);
  CUmemoryPool imported = import_pool(export_pool(pool));
  CHECK_EQ(attribute(CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES,
                     import_pointer(imported, export_pointer(start))),
           0);
}

TEST_CASE("driver: more than the device holds is out of memory") {
  const test::ScopedContext context;
  size_t total = 0;
  REQUIRE_CU(DRIVER(cuDeviceTotalMem, 3020)(&total, 0));
  CUdeviceptr start = 0;
  CHECK_EQ(DRIVER(cuMemAlloc, 3020)(&start, 2 * total), CUDA_ERROR_OUT_OF_MEMORY);
}
