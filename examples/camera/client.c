/* A customer's program, which links the camera SDK alone. It keeps the first frame while the camera
 * goes round its ring, and shares that frame with example-consumer until Enter is pressed.
 *
 *   example-camera-client frame.descriptor
 */
#include <stdio.h>
#include <stdlib.h>

#include "camera.h"

static void check(CUVIS_STATUS status) {
  if (status == status_ok) return;
  fprintf(stderr, "status %d: %s\n", status, camera_cuda_error());
  exit(1);
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s DESCRIPTOR_FILE\n", argv[0]);
    return 2;
  }
  check(camera_start());

  CUVIS_MESU measurement = 0;
  CUVIS_CUDA_IMBUFFER first;
  check(camera_capture(&measurement));
  check(cuvis_measurement_get_data_image_cuda(measurement, "cube", &first));
  check(camera_free(&measurement));

  for (int frame = 0; frame < 10; ++frame) {
    check(camera_capture(&measurement));
    check(camera_free(&measurement));
  }

  CUVIS_CUDA_MEM_VIEW view;
  CUVIS_CUDA_IPC shared = 0;
  CUVIS_CUDA_IPC_DESCRIPTOR descriptor;
  check(cuvis_cuda_mem_get_view(first.handle, &view));
  check(cuvis_cuda_ipc_handle_create(first.handle, CUVIS_CUDA_IPC_BACKEND_AUTO, &shared));
  check(cuvis_cuda_ipc_get_descriptor(shared, &descriptor));
  FILE* file = fopen(argv[1], "wb");
  const size_t written = file != NULL ? fwrite(&descriptor, sizeof descriptor, 1, file) : 0;
  if (file == NULL || fclose(file) != 0 || written != 1) {
    perror(argv[1]);
    return 1;
  }

  printf("Sharing the first frame on %s. Press Enter to stop.\n",
         view.device_ordinal == CUVIS_CUDA_DEVICE_HOST ? "the host device" : "GPU 0");
  fflush(stdout);
  getchar();
  check(cuvis_cuda_ipc_handle_free(&shared));
  check(cuvis_cuda_mem_free(&first.handle));
  return 0;
}
