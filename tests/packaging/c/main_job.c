/* The main job, as a user's program does it: load a file, export the cube, and have another process
 * open it and compare every byte. It writes its files into the current folder. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */

#include <cuvis_cuda.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

extern char** environ;

enum { WIDTH = 7, HEIGHT = 5, CHANNELS = 3, PIXELS = WIDTH * HEIGHT, ELEMENTS = PIXELS * CHANNELS };

static void require(int holds, const char* otherwise) {
  if (holds) return;
  fprintf(stderr, "main_job: %s\n", otherwise);
  exit(1);
}

static void check(CUVIS_STATUS status) {
  require(status == status_ok, cuvis_cuda_last_error_msg());
}

static uint16_t sample(int pixel, int channel) { return (uint16_t)(1000 * channel + pixel + 1); }

static void write_file(const char* path, const void* bytes, size_t size) {
  FILE* file = fopen(path, "wb");
  require(file != NULL, "cannot create a file");
  require(fwrite(bytes, size, 1, file) == 1, "cannot write a file");
  require(fclose(file) == 0, "cannot close a file");
}

static void write_cube_by_band(void) {
  const char* header =
      "ENVI\nsamples = 7\nlines = 5\nbands = 3\ndata type = 12\ninterleave = bsq\nbyte order = 0\n"
      "wavelength units = Nanometers\nwavelength = {450, 550, 650}\n";
  uint16_t data[ELEMENTS];
  for (int i = 0; i < ELEMENTS; ++i) data[i] = sample(i % PIXELS, i / PIXELS);
  write_file("cube.hdr", header, strlen(header));
  write_file("cube.raw", data, sizeof data);
}

static void run_importer(char* program) {
  char role[] = "import";
  char* arguments[] = {program, role, NULL};
  pid_t importer = 0;
  int status = 0;
  require(posix_spawn(&importer, program, NULL, NULL, arguments, environ) == 0, "cannot spawn");
  require(waitpid(importer, &status, 0) == importer && status == 0, "the importer failed");
}

static void export_cube(char* program) {
  int gpus = 0;
  CUVIS_MESU measurement = CUVIS_HANDLE_NULL;
  CUVIS_CUDA_IMBUFFER cube;
  CUVIS_CUDA_IPC shared = CUVIS_HANDLE_NULL;
  CUVIS_CUDA_IPC_DESCRIPTOR descriptor;

  write_cube_by_band();
  check(cuvis_cuda_device_get_count(&gpus));
  check(cuvis_cuda_measurement_load("cube.hdr", gpus > 0 ? 0 : CUVIS_CUDA_DEVICE_HOST, NULL,
                                    &measurement));
  check(cuvis_measurement_get_data_image_cuda(measurement, "cube", &cube));
  require(cube.width == WIDTH && cube.height == HEIGHT && cube.channels == CHANNELS, "wrong shape");
  require(cube.wavelength != NULL && cube.wavelength[2] == 650, "wrong wavelengths");

  check(cuvis_cuda_ipc_handle_create(cube.handle, CUVIS_CUDA_IPC_BACKEND_AUTO, &shared));
  check(cuvis_cuda_ipc_get_descriptor(shared, &descriptor));
  write_file("descriptor", &descriptor, sizeof descriptor);
  run_importer(program);

  check(cuvis_cuda_ipc_handle_free(&shared));
  check(cuvis_cuda_mem_free(&cube.handle));
  check(cuvis_cuda_measurement_free(&measurement));
}

static void import_cube(void) {
  CUVIS_CUDA_IPC_DESCRIPTOR descriptor;
  CUVIS_CUDA_MEM cube = CUVIS_HANDLE_NULL;
  uint16_t seen[ELEMENTS];

  FILE* file = fopen("descriptor", "rb");
  require(file != NULL, "cannot open the descriptor");
  require(fread(&descriptor, sizeof descriptor, 1, file) == 1, "cannot read the descriptor");
  fclose(file);

  check(cuvis_cuda_ipc_open(&descriptor, NULL, &cube));
  check(cuvis_cuda_mem_download(cube, 0, seen, sizeof seen));
  check(cuvis_cuda_mem_free(&cube));
  for (int i = 0; i < ELEMENTS; ++i) {
    require(seen[i] == sample(i / CHANNELS, i % CHANNELS), "the importer sees other bytes");
  }
  printf("another process saw all %d elements on device %d\n", ELEMENTS, descriptor.device_ordinal);
}

int main(int argc, char** argv) {
  if (argc > 1) {
    import_cube();
  } else {
    export_cube(argv[0]);
  }
  return 0;
}
