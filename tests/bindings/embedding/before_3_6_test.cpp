// The library is linked first, so the eight mirrored names are its own.
#include "bridge.h"
#include "cubes.hpp"
#include "cuvis_cuda.hpp"

TEST_CASE("linked before SDK 3.6, this library's eight functions refuse the SDK's handles") {
  REQUIRE_FALSE(test::sdk_comes_first());
  void* sdk = dlopen("libcuvis_stand_in_3_6.so", RTLD_NOW | RTLD_NOLOAD);
  REQUIRE(sdk != nullptr);
  const test::Mesu ours = test::measurement_of_text("ours");
  const cuvis_cuda::Imbuffer our_cube = cuvis_cuda::get_imbuffer(ours);
  const cuvis_cuda::Export our_export(our_cube.buffer);
  CUVIS_MESU theirs = 0;
  CUVIS_CUDA_IMBUFFER cube{};
  CUVIS_CUDA_IPC shared = 0;
  REQUIRE_EQ(cuvis_stand_in_record("the SDK's", &theirs), status_ok);
  REQUIRE_EQ(FUNCTION_OF(sdk, cuvis_measurement_get_data_image_cuda)(theirs, "cube", &cube),
             status_ok);
  REQUIRE_EQ(FUNCTION_OF(sdk, cuvis_cuda_ipc_handle_create)(cube.handle, 0, &shared), status_ok);

  const char* foreign = "not this library's";
  CUVIS_CUDA_IMBUFFER none{};
  CUVIS_CUDA_MEM_VIEW view{};
  CUVIS_CUDA_IPC_DESCRIPTOR descriptor{};
  CUVIS_HANDLE made = 0;
  CHECK_FAILS(cuvis_measurement_get_data_image_cuda(theirs, "cube", &none), HANDLE, foreign);
  CHECK_FAILS(cuvis_cuda_mem_get_view(cube.handle, &view), HANDLE, foreign);
  CHECK_FAILS(cuvis_cuda_mem_copy_handle(cube.handle, &made), HANDLE, foreign);
  CHECK_FAILS(cuvis_cuda_mem_free(&cube.handle), HANDLE, foreign);
  CHECK_FAILS(cuvis_cuda_ipc_handle_create(cube.handle, 0, &made), HANDLE, foreign);
  CHECK_FAILS(cuvis_cuda_ipc_get_descriptor(shared, &descriptor), HANDLE, foreign);
  CHECK_FAILS(cuvis_cuda_ipc_handle_free(&shared), HANDLE, foreign);
  CHECK_EQ(cuvis_stand_in_cuda_calls(), 2);

  CHECK_EQ(FUNCTION_OF(sdk, cuvis_cuda_mem_get_view)(our_cube.buffer.get(), &view), status_error);
  CHECK_EQ(FUNCTION_OF(sdk, cuvis_cuda_ipc_get_descriptor)(our_export.get(), &descriptor),
           status_error);
  CHECK_EQ(FUNCTION_OF(sdk, cuvis_cuda_mem_free)(&cube.handle), status_ok);
  CHECK_EQ(test::text_of(cuvis_cuda::open_descriptor(our_export.descriptor()).get()), "ours");
  dlclose(sdk);
}

TEST_CASE("linked before SDK 3.6, a resolver reaches the SDK's measurements") {
  int device = test::device();
  CUVIS_MESU theirs = 0;
  REQUIRE_EQ(cuvis_stand_in_record("the SDK's", &theirs), status_ok);
  REQUIRE_OK(cuvis_cuda_measurement_set_resolver(upload_from_sdk, &device));
  CHECK_EQ(test::text_of(cuvis_cuda::get_imbuffer(theirs).buffer.get()), "the SDK's");
  REQUIRE_OK(cuvis_cuda_measurement_set_resolver(nullptr, nullptr));
}
