// The camera example embeds the static library; this program links the shared one, which is
// therefore searched first.
#include <atomic>
#include <cstdlib>
#include <string>
#include <vector>

#include "camera.h"
#include "cubes.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace {

void* start_camera() {
  if (test::on_host()) setenv("CUDA_VISIBLE_DEVICES", "", 1);
  void* camera = dlopen(test::built("lib/libexample_camera.so").c_str(), RTLD_NOW | RTLD_LOCAL);
  REQUIRE(camera != nullptr);
  REQUIRE_EQ(FUNCTION_OF(camera, camera_start)(), status_ok);
  return camera;
}

CUVIS_CUDA_MEM capture_cube(void* camera, CUVIS_MESU& measurement) {
  CUVIS_CUDA_IMBUFFER cube{};
  REQUIRE_EQ(FUNCTION_OF(camera, camera_capture)(&measurement), status_ok);
  REQUIRE_EQ(FUNCTION_OF(camera, cuvis_measurement_get_data_image_cuda)(measurement, "cube", &cube),
             status_ok);
  return cube.handle;
}

}  // namespace

TEST_CASE("an embedded and a shared copy of the library refuse each other's handles") {
  void* camera = start_camera();
  CUVIS_MESU measurement = 0;
  // Enough on each side that counters with a common start would overlap.
  std::vector<CUVIS_CUDA_MEM> theirs(20, capture_cube(camera, measurement));
  std::vector<CUVIS_CUDA_MEM> ours(20, test::image_of_text("ours"));
  for (size_t i = 1; i < ours.size(); ++i) {
    REQUIRE_EQ(FUNCTION_OF(camera, cuvis_cuda_mem_copy_handle)(theirs[0], &theirs[i]), status_ok);
    REQUIRE_OK(cuvis_cuda_mem_copy_handle(ours[0], &ours[i]));
  }

  CUVIS_CUDA_MEM_VIEW view{};
  for (size_t i = 0; i < ours.size(); ++i) {
    CHECK_GE(theirs[i], CUVIS_CUDA_FIRST_HANDLE);
    CHECK_FAILS(cuvis_cuda_mem_get_view(theirs[i], &view), HANDLE, "");
    CHECK_EQ(FUNCTION_OF(camera, cuvis_cuda_mem_get_view)(ours[i], &view), status_error);
  }
  const std::string message = FUNCTION_OF(camera, camera_cuda_error)();
  CHECK_NE(message.find(std::to_string(ours.back())), std::string::npos);

  CUVIS_CUDA_IMBUFFER cube{};
  CHECK_FAILS(cuvis_measurement_get_data_image_cuda(measurement, "cube", &cube), HANDLE,
              "not this library's");
}

TEST_CASE("a cube passes from an embedded copy of the library to a shared one by descriptor") {
  void* camera = start_camera();
  CUVIS_MESU measurement = 0;
  CUVIS_CUDA_MEM cube = capture_cube(camera, measurement);
  CUVIS_CUDA_IPC shared = 0;
  CUVIS_CUDA_IPC_DESCRIPTOR descriptor{};
  // The camera's GPU memory is LEGACY, which the driver does not open in the exporting process.
  const int backend = test::on_host() ? CUVIS_CUDA_IPC_BACKEND_AUTO : CUVIS_CUDA_IPC_BACKEND_VMM;
  REQUIRE_EQ(FUNCTION_OF(camera, cuvis_cuda_ipc_handle_create)(cube, backend, &shared), status_ok);
  REQUIRE_EQ(FUNCTION_OF(camera, cuvis_cuda_ipc_get_descriptor)(shared, &descriptor), status_ok);
  test::Mem opened;
  REQUIRE_OK(cuvis_cuda_ipc_open(&descriptor, nullptr, opened.out()));

  CHECK_EQ(FUNCTION_OF(camera, cuvis_cuda_ipc_handle_free)(&shared), status_ok);
  CHECK_EQ(FUNCTION_OF(camera, cuvis_cuda_mem_free)(&cube), status_ok);
  CHECK_EQ(FUNCTION_OF(camera, camera_free)(&measurement), status_ok);
  for (int frame = 0; frame < 6; ++frame) {
    REQUIRE_EQ(FUNCTION_OF(camera, camera_capture)(&measurement), status_ok);
    REQUIRE_EQ(FUNCTION_OF(camera, camera_free)(&measurement), status_ok);
  }

  uint16_t element = 0;
  REQUIRE_OK(cuvis_cuda_mem_download(opened, 5 * sizeof element, &element, sizeof element));
  CHECK_EQ(element, 1005);
  CHECK_EQ(test::description_of(opened).wavelengths[3], 800);
}

TEST_CASE("a shared copy of the library wraps an embedded copy's cube without a copy") {
  static void* const camera = start_camera();
  CUVIS_MESU measurement = 0;
  CUVIS_CUDA_MEM cube = capture_cube(camera, measurement);
  CUVIS_CUDA_MEM_VIEW view{};
  REQUIRE_EQ(FUNCTION_OF(camera, cuvis_cuda_mem_get_view)(cube, &view), status_ok);
  static std::atomic<CUVIS_STATUS> freed = status_deferred;
  const cuvis_cuda_release_callback_t free_cube = [](void*, void* handle) {
    freed = FUNCTION_OF(camera, cuvis_cuda_mem_free)(static_cast<CUVIS_CUDA_MEM*>(handle));
  };
  test::Mem wrapped;
  REQUIRE_OK(cuvis_cuda_mem_wrap(view.device_ordinal, const_cast<void*>(view.device_ptr), view.size,
                                 free_cube, &cube, wrapped.out()));

  uint16_t element = 0;
  REQUIRE_OK(cuvis_cuda_mem_download(wrapped, 5 * sizeof element, &element, sizeof element));
  CHECK_EQ(element, 1005);
  wrapped.reset();
  CHECK(test::eventually([] { return freed == status_ok; }));
}

TEST_CASE("an SDK that embeds the library exports the eight functions and none of the rest") {
  const test::Outcome listing =
      test::run({"nm", "--dynamic", "--defined-only", "--format=just-symbols",
                 test::built("lib/libexample_camera.so")},
                {"LC_ALL=C"});
  CHECK_EQ(listing.out,
           "camera_capture\ncamera_cuda_error\ncamera_free\ncamera_start\n"
           "cuvis_cuda_ipc_backend_available\ncuvis_cuda_ipc_get_descriptor\n"
           "cuvis_cuda_ipc_handle_create\ncuvis_cuda_ipc_handle_free\n"
           "cuvis_cuda_mem_copy_handle\ncuvis_cuda_mem_free\ncuvis_cuda_mem_get_view\n"
           "cuvis_measurement_get_data_image_cuda\n");
}
