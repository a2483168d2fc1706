// The SDK is linked first, so the eight mirrored names are the SDK's.
#include "bridge.h"
#include "cubes.hpp"
#include "support/files.hpp"

TEST_CASE("linked after SDK 3.6, the SDK's eight functions refuse this library's handles") {
  REQUIRE(test::sdk_comes_first());
  CUVIS_MESU theirs = 0;
  CUVIS_CUDA_IMBUFFER cube{};
  REQUIRE_EQ(cuvis_stand_in_record("the SDK's", &theirs), status_ok);
  REQUIRE_EQ(cuvis_measurement_get_data_image_cuda(theirs, "cube", &cube), status_ok);
  const test::Mesu ours = test::measurement_of_text("ours");
  CUVIS_CUDA_MEM image = 0;
  REQUIRE_OK(cuvis_cuda_measurement_get_image(ours, "cube", &image));

  CUVIS_CUDA_IMBUFFER none{};
  CUVIS_CUDA_MEM_VIEW view{};
  CUVIS_HANDLE made = 0;
  CHECK_EQ(cuvis_measurement_get_data_image_cuda(ours, "cube", &none), status_error);
  CHECK_EQ(cuvis_cuda_mem_get_view(image, &view), status_error);
  CHECK_EQ(cuvis_cuda_mem_copy_handle(image, &made), status_error);
  CHECK_EQ(cuvis_cuda_ipc_handle_create(image, CUVIS_CUDA_IPC_BACKEND_AUTO, &made), status_error);
  CHECK_EQ(cuvis_cuda_mem_free(&image), status_error);
  CHECK_EQ(test::text_of(image), "ours");
  REQUIRE_OK(cuvis_cuda_mem_free_async(&image, nullptr));

  REQUIRE_EQ(cuvis_cuda_mem_get_view(cube.handle, &view), status_ok);
  CHECK(view.device_ptr == cuvis_stand_in_cube(theirs));
}

TEST_CASE("linked after SDK 3.6, this library refuses the SDK's handles") {
  const test::Mesu ours = test::measurement_of_text("ours");
  CUVIS_MESU theirs = 0;
  CUVIS_CUDA_IMBUFFER cube{};
  CUVIS_CUDA_IPC shared = 0;
  REQUIRE_EQ(cuvis_stand_in_record("the SDK's", &theirs), status_ok);
  REQUIRE_EQ(cuvis_measurement_get_data_image_cuda(theirs, "cube", &cube), status_ok);
  REQUIRE_EQ(cuvis_cuda_ipc_handle_create(cube.handle, CUVIS_CUDA_IPC_BACKEND_AUTO, &shared),
             status_ok);

  char byte = 0;
  CUVIS_CUDA_MEM image = 0;
  auto info = test::sized<cuvis_cuda_ipc_info_t>();
  CHECK_FAILS(cuvis_cuda_measurement_get_image(theirs, "cube", &image), HANDLE,
              "not this library's");
  CHECK_FAILS(cuvis_cuda_mem_download(cube.handle, 0, &byte, 1), HANDLE, "not this library's");
  CHECK_FAILS(cuvis_cuda_ipc_get_info(shared, &info), HANDLE, "not this library's");
}

TEST_CASE("linked after SDK 3.6, this library does the whole job without a call to the SDK") {
  void* library = dlopen("libcuvis_cuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  REQUIRE(library != nullptr);
  const test::TemporaryFolder folder;
  const std::string path = folder / "x.hdr";
  test::Mesu loaded;
  REQUIRE_OK(cuvis_cuda_measurement_save(test::measurement_of_text("ours"), path.c_str(), nullptr));
  REQUIRE_OK(cuvis_cuda_measurement_load(path.c_str(), test::device(), nullptr, loaded.out()));
  REQUIRE_OK(cuvis_cuda_device_check_backend(test::device(), CUVIS_CUDA_IPC_BACKEND_AUTO));

  CUVIS_CUDA_IMBUFFER cube{};
  CUVIS_CUDA_IPC shared = 0;
  char payload[CUVIS_CUDA_IPC_PAYLOAD_SIZE];
  CUVIS_CUDA_MEM opened = 0;
  REQUIRE_OK(FUNCTION_OF(library, cuvis_measurement_get_data_image_cuda)(loaded, "cube", &cube));
  REQUIRE_OK(FUNCTION_OF(library, cuvis_cuda_ipc_handle_create)(cube.handle, 0, &shared));
  REQUIRE_OK(cuvis_cuda_ipc_get_payload(shared, payload, sizeof payload));
  REQUIRE_OK(cuvis_cuda_ipc_open_payload(payload, sizeof payload, nullptr, &opened));
  CHECK_EQ(test::text_of(opened), "ours");

  loaded.reset();
  REQUIRE_OK(FUNCTION_OF(library, cuvis_cuda_ipc_handle_free)(&shared));
  REQUIRE_OK(FUNCTION_OF(library, cuvis_cuda_mem_free)(&cube.handle));
  REQUIRE_OK(cuvis_cuda_mem_free_async(&opened, nullptr));
  CHECK(test::eventually([] { return test::counters().live_bytes == 0; }));
  CHECK_EQ(cuvis_stand_in_cuda_calls(), 0);
  dlclose(library);
}
