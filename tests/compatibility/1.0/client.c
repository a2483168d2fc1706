/* client FRAME.hdr DEVICE: loads, shares, converts and streams a cube as a program of 1.0 does. */
#include <cuvis_cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void expect(int holds, int line) {
  if (holds) return;
  fprintf(stderr, "line %d; last error: %s\n", line, cuvis_cuda_last_error_msg());
  exit(1);
}
#define EXPECT(condition) expect(condition, __LINE__)
#define CALL(call) EXPECT((call) == status_ok)

static const uint16_t kPixels[] = {1, 2, 3, 400, 500, 600};

static void expect_bytes(CUVIS_CUDA_MEM mem, const void* expected, uint64_t size) {
  char bytes[64];
  CUVIS_CUDA_MEM_VIEW view;
  CALL(cuvis_cuda_mem_get_view(mem, &view));
  EXPECT(view.size == size);
  CALL(cuvis_cuda_mem_download(mem, 0, bytes, size));
  EXPECT(memcmp(bytes, expected, size) == 0);
}

static CUVIS_CUDA_MEM load(const char* path, int device) {
  CUVIS_MESU mesu = 0;
  CUVIS_CUDA_IMBUFFER cube;
  const char* value = NULL;
  CALL(cuvis_cuda_measurement_load(path, device, NULL, &mesu));
  CALL(cuvis_measurement_get_data_image_cuda(mesu, "cube", &cube));
  EXPECT(cube.width == 2 && cube.height == 1 && cube.channels == 3 && cube.wavelength[1] == 550);
  CALL(cuvis_cuda_measurement_free(&mesu));
  CALL(cuvis_cuda_image_get_metadata(cube.handle, "sensor type", &value));
  EXPECT(strcmp(value, "X20") == 0);
  expect_bytes(cube.handle, kPixels, sizeof kPixels);
  return cube.handle;
}

static void share(CUVIS_CUDA_MEM cube) {
  CUVIS_CUDA_IPC ipc = 0;
  CUVIS_CUDA_IPC_DESCRIPTOR descriptor;
  CUVIS_CUDA_MEM same = 0;
  const cuvis_cuda_open_options_t options = {.struct_size = sizeof options,
                                             .flags = CUVIS_CUDA_OPEN_READ_ONLY};
  CALL(cuvis_cuda_ipc_handle_create(cube, CUVIS_CUDA_IPC_BACKEND_AUTO, &ipc));
  CALL(cuvis_cuda_ipc_get_descriptor(ipc, &descriptor));
  CALL(cuvis_cuda_ipc_open(&descriptor, &options, &same));
  CALL(cuvis_cuda_ipc_handle_free(&ipc));
  expect_bytes(same, kPixels, sizeof kPixels);
  CALL(cuvis_cuda_mem_free(&same));
  EXPECT(cuvis_cuda_ipc_open(&descriptor, NULL, &same) == status_error);
  EXPECT(cuvis_cuda_last_error_kind() == CUVIS_CUDA_ERROR_ENDED);
}

static void stream_converted(CUVIS_CUDA_MEM cube, int device) {
  const double half = 0.5;
  const float planes[] = {0.5F, 200, 1, 250, 1.5F, 300};
  const cuvis_cuda_conversion_options_t options = {.struct_size = sizeof options,
                                                   .flags = CUVIS_CUDA_CONVERT_LAYOUT_SET,
                                                   .layout = CUVIS_CUDA_LAYOUT_BSQ,
                                                   .scale = &half,
                                                   .scale_count = 1};
  cuvis_cuda_image_description_t description = {.struct_size = sizeof description};
  CUVIS_CUDA_CONVERSION conversion = 0;
  CALL(cuvis_cuda_image_get_description(cube, &description));
  CALL(cuvis_cuda_conversion_create(device, &description, &options, &conversion));
  CALL(cuvis_cuda_conversion_get_description(conversion, &description));

  char name[32];
  snprintf(name, sizeof name, "client-%d", getpid());
  CUVIS_CUDA_PUBLISHER publisher = 0;
  CUVIS_CUDA_SUBSCRIBER subscriber = 0;
  CUVIS_CUDA_MEM frame = 0;
  const cuvis_cuda_publish_options_t stamp = {.struct_size = sizeof stamp, .timestamp_ns = 7};
  cuvis_cuda_frame_info_t info = {.struct_size = sizeof info};
  CALL(cuvis_cuda_publisher_create(name, device, &description, NULL, &publisher));
  CALL(cuvis_cuda_subscriber_create(name, NULL, &subscriber));
  CALL(cuvis_cuda_publisher_acquire(publisher, 0, &frame));
  CALL(cuvis_cuda_conversion_run_into(conversion, cube, frame, NULL));
  CALL(cuvis_cuda_publisher_publish(publisher, &frame, &stamp));
  CALL(cuvis_cuda_subscriber_receive(subscriber, 30000, &frame));
  CALL(cuvis_cuda_frame_get_info(frame, &info));
  EXPECT(info.sequence == 1 && info.timestamp_ns == 7);
  expect_bytes(frame, planes, sizeof planes);
  CALL(cuvis_cuda_mem_free(&frame));
  CALL(cuvis_cuda_subscriber_free(&subscriber));
  CALL(cuvis_cuda_publisher_free(&publisher));
  CALL(cuvis_cuda_conversion_free(&conversion));
}

int main(int argc, char** argv) {
  EXPECT(argc == 3);
  const int device = (int)strtol(argv[2], NULL, 10);
  CUVIS_CUDA_MEM cube = load(argv[1], device);
  share(cube);
  stream_converted(cube, device);
  CALL(cuvis_cuda_mem_free(&cube));
  return 0;
}
