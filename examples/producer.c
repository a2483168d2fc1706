/* Loads an ENVI cube, and shares it until Enter is pressed.
 *
 *   example-producer scan.hdr cube.descriptor
 */
#include <cuvis_cuda.h>
#include <stdio.h>
#include <stdlib.h>

static void check(CUVIS_STATUS status) {
  if (status == status_ok) return;
  fprintf(stderr, "%s\n", cuvis_cuda_last_error_msg());
  exit(1);
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: %s ENVI_FILE DESCRIPTOR_FILE\n", argv[0]);
    return 2;
  }
  int gpus = 0;
  check(cuvis_cuda_device_get_count(&gpus));
  const int device = gpus > 0 ? 0 : CUVIS_CUDA_DEVICE_HOST;

  CUVIS_MESU measurement = 0;
  CUVIS_CUDA_IMBUFFER cube;
  CUVIS_CUDA_IPC shared = 0;
  check(cuvis_cuda_measurement_load(argv[1], device, NULL, &measurement));
  check(cuvis_measurement_get_data_image_cuda(measurement, "cube", &cube));
  check(cuvis_cuda_ipc_handle_create(cube.handle, CUVIS_CUDA_IPC_BACKEND_AUTO, &shared));

  /* The export is a reference of its own. */
  check(cuvis_cuda_mem_free(&cube.handle));
  check(cuvis_cuda_measurement_free(&measurement));

  /* A descriptor is plain bytes: a pipe or a socket would do as well as a file. */
  CUVIS_CUDA_IPC_DESCRIPTOR descriptor;
  check(cuvis_cuda_ipc_get_descriptor(shared, &descriptor));
  FILE* file = fopen(argv[2], "wb");
  const size_t written = file != NULL ? fwrite(&descriptor, sizeof descriptor, 1, file) : 0;
  if (file == NULL || fclose(file) != 0 || written != 1) {
    perror(argv[2]);
    return 1;
  }

  printf("Sharing the cube on %s. Press Enter to stop.\n", gpus > 0 ? "GPU 0" : "the host device");
  fflush(stdout);
  getchar();
  check(cuvis_cuda_ipc_handle_free(&shared));
  return 0;
}
