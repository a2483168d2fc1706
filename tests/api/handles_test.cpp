#include <set>

#include "support/sharing.hpp"

using namespace test;

TEST_CASE("a copied handle keeps the memory after the first is freed") {
  Mem first = buffer_of("cube");
  Mem second;
  REQUIRE_OK(cuvis_cuda_mem_copy_handle(first, second.out()));
  CHECK(*first.out() != *second.out());
  CHECK(view_of(first).device_ptr == view_of(second).device_ptr);
  CHECK(view_of(first).device_ordinal == device());
  first.reset();
  const Mem next = buffer_of("next");
  CHECK(contents(second) == "cube");
}

TEST_CASE("a free sets the handle to 0, and freeing 0 is fine") {
  Mem mem = allocate(8);
  Exported exported(mem);
  Mesu measurement;
  REQUIRE_OK(cuvis_cuda_measurement_create(measurement.out()));
  for (int time = 0; time < 2; ++time) {
    REQUIRE_OK(cuvis_cuda_mem_free(mem.out()));
    REQUIRE_OK(cuvis_cuda_ipc_handle_free(exported.ipc.out()));
    REQUIRE_OK(cuvis_cuda_measurement_free(measurement.out()));
    CHECK((*mem.out() == 0 && *exported.ipc.out() == 0 && *measurement.out() == 0));
  }
}

TEST_CASE("a stale, foreign or wrong-kind handle is an error that changes nothing") {
  const Mem mem = buffer_of("cube");
  const Exported exported(mem);
  CUVIS_CUDA_MEM stale = allocate(8);
  CUVIS_CUDA_MEM_VIEW view{};
  CHECK_FAILS(cuvis_cuda_mem_get_view(stale, &view), HANDLE, "cuvis_cuda_mem_get_view: ", "freed");
  CHECK_FAILS(cuvis_cuda_mem_free(&stale), HANDLE, "freed");
  CHECK_FAILS(cuvis_cuda_mem_get_view(0, &view), HANDLE, "is 0");
  CHECK_FAILS(cuvis_cuda_mem_get_view(7, &view), HANDLE, "not this library's");
  CHECK_FAILS(cuvis_cuda_mem_get_view(-7, &view), HANDLE, "not this library's");
  CHECK_FAILS(cuvis_cuda_mem_get_view(exported.ipc, &view), HANDLE, "an export, not a buffer");
  CUVIS_HANDLE number = mem;
  CHECK_FAILS(cuvis_cuda_ipc_handle_free(&number), HANDLE, "a buffer, not an export");
  CHECK_FAILS(cuvis_cuda_measurement_free(&number), HANDLE, "not a measurement");
  CHECK(contents(number) == "cube");
}

TEST_CASE("handle numbers are large, and not soon used again") {
  const Mem mem = allocate(8);
  std::set<CUVIS_HANDLE> numbers;
  for (int count = 0; count < 1000; ++count) {
    Mem copy;
    REQUIRE_OK(cuvis_cuda_mem_copy_handle(mem, copy.out()));
    numbers.insert(copy);
  }
  CHECK(numbers.size() == 1000);
  CHECK(*numbers.begin() >= CUVIS_CUDA_FIRST_HANDLE);
}

TEST_CASE("the last error belongs to its thread, and outlasts a success") {
  CHECK_FAILS(cuvis_cuda_mem_free(nullptr), ARGUMENT, "i_mem is NULL");
  std::string others = "unset";
  int others_kind = -1;
  std::thread([&] {
    others = cuvis_cuda_last_error_msg();
    others_kind = cuvis_cuda_last_error_kind();
  }).join();
  CHECK(others == "");
  CHECK(others_kind == CUVIS_CUDA_ERROR_NONE);
  allocate(8);
  CHECK(std::string(cuvis_cuda_last_error_msg()) == "cuvis_cuda_mem_free: i_mem is NULL");
}
