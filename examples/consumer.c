/* Opens a cube that another process shares, and describes it.
 *
 *   example-consumer cube.descriptor
 */
#include <cuvis_cuda.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void check(CUVIS_STATUS status) {
  if (status == status_ok) return;
  fprintf(stderr, "%s\n", cuvis_cuda_last_error_msg());
  exit(1);
}

/* A real consumer gives view.device_ptr to its kernels instead, and downloads nothing. */
static uint32_t checksum(CUVIS_CUDA_MEM cube) {
  static uint8_t chunk[1 << 20];
  CUVIS_CUDA_MEM_VIEW view;
  check(cuvis_cuda_mem_get_view(cube, &view));
  uint32_t sum = 0;
  for (uint64_t offset = 0; offset < view.size; offset += sizeof chunk) {
    const uint64_t size = view.size - offset < sizeof chunk ? view.size - offset : sizeof chunk;
    check(cuvis_cuda_mem_download(cube, offset, chunk, size));
    for (uint64_t i = 0; i < size; ++i) sum = sum * 31 + chunk[i];
  }
  return sum;
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s DESCRIPTOR_FILE\n", argv[0]);
    return 2;
  }
  FILE* file = fopen(argv[1], "rb");
  if (file == NULL) {
    perror(argv[1]);
    return 1;
  }
  CUVIS_CUDA_IPC_DESCRIPTOR descriptor;
  const size_t found = fread(&descriptor, sizeof descriptor, 1, file);
  fclose(file);
  if (found != 1) {
    fprintf(stderr, "%s is too short to hold a descriptor\n", argv[1]);
    return 1;
  }

  const cuvis_cuda_open_options_t options = {.struct_size = sizeof options,
                                             .flags = CUVIS_CUDA_OPEN_READ_ONLY};
  CUVIS_CUDA_MEM cube = 0;
  check(cuvis_cuda_ipc_open(&descriptor, &options, &cube));

  cuvis_cuda_image_description_t image = {.struct_size = sizeof image};
  check(cuvis_cuda_image_get_description(cube, &image));
  printf("%" PRIu64 " x %" PRIu64 " pixels, %" PRIu64 " channels\n", image.width, image.height,
         image.channels);
  if (image.wavelengths != NULL) {
    printf("%g to %g nm\n", image.wavelengths[0], image.wavelengths[image.channels - 1]);
  }
  printf("checksum %" PRIu32 "\n", checksum(cube));

  check(cuvis_cuda_mem_free(&cube));
  return 0;
}
