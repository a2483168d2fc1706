/* Turns a raw cube into reflectance at 450 to 900 nm, as float32 with the channels first.
 *
 *   example-convert scan.hdr white.hdr reflectance.hdr
 */
#include <cuvis_cuda.h>
#include <stdio.h>
#include <stdlib.h>

static void check(CUVIS_STATUS status) {
  if (status == status_ok) return;
  fprintf(stderr, "%s\n", cuvis_cuda_last_error_msg());
  exit(1);
}

static CUVIS_CUDA_MEM load(const char* path, int device) {
  CUVIS_MESU measurement = 0;
  CUVIS_CUDA_MEM cube = 0;
  check(cuvis_cuda_measurement_load(path, device, NULL, &measurement));
  check(cuvis_cuda_measurement_get_image(measurement, "cube", &cube));
  check(cuvis_cuda_measurement_free(&measurement));
  return cube;
}

int main(int argc, char** argv) {
  if (argc != 4) {
    fprintf(stderr, "usage: %s SCENE WHITE_REFERENCE OUTPUT\n", argv[0]);
    return 2;
  }
  int gpus = 0;
  check(cuvis_cuda_device_get_count(&gpus));
  const int device = gpus > 0 ? 0 : CUVIS_CUDA_DEVICE_HOST;
  CUVIS_CUDA_MEM scene = load(argv[1], device);
  CUVIS_CUDA_MEM white = load(argv[2], device);

  /* Plan once. The conversion keeps its own copy of the reference. */
  cuvis_cuda_image_description_t source = {.struct_size = sizeof source};
  const cuvis_cuda_bands_t bands = {.struct_size = sizeof bands, .from_nm = 450, .to_nm = 900};
  const cuvis_cuda_conversion_options_t options = {.struct_size = sizeof options,
                                                   .flags = CUVIS_CUDA_CONVERT_LAYOUT_SET,
                                                   .layout = CUVIS_CUDA_LAYOUT_BSQ,
                                                   .bands = &bands,
                                                   .white = white};
  CUVIS_CUDA_CONVERSION conversion = 0;
  check(cuvis_cuda_image_get_description(scene, &source));
  check(cuvis_cuda_conversion_create(device, &source, &options, &conversion));
  check(cuvis_cuda_mem_free(&white));

  /* Run for each frame. A save waits for the default stream. */
  CUVIS_CUDA_MEM reflectance = 0;
  check(cuvis_cuda_conversion_run(conversion, scene, NULL, &reflectance));

  CUVIS_MESU output = 0;
  check(cuvis_cuda_measurement_create(&output));
  check(cuvis_cuda_measurement_put_image(output, "cube", reflectance));
  check(cuvis_cuda_measurement_save(output, argv[3], NULL));

  check(cuvis_cuda_measurement_free(&output));
  check(cuvis_cuda_mem_free(&reflectance));
  check(cuvis_cuda_mem_free(&scene));
  check(cuvis_cuda_conversion_free(&conversion));
  return 0;
}
