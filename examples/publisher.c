/* Waits for a subscriber, and streams frames to it as a camera's callback would.
 *
 *   example-publisher cam
 */
#include <cuvis_cuda.h>
#include <stdio.h>
#include <stdlib.h>

enum { kWidth = 64, kHeight = 48, kBands = 3, kFrames = 100 };

static void check(CUVIS_STATUS status) {
  if (status == status_ok) return;
  fprintf(stderr, "%s\n", cuvis_cuda_last_error_msg());
  exit(1);
}

/* Stands in for a camera, which lends its own buffer for the length of a callback. */
static void expose(uint16_t* pixels, uint32_t exposure_us) {
  for (uint32_t i = 0; i < kWidth * kHeight * kBands; ++i) pixels[i] = (uint16_t)(exposure_us + i);
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s CHANNEL\n", argv[0]);
    return 2;
  }
  int gpus = 0;
  check(cuvis_cuda_device_get_count(&gpus));

  const double wavelengths[kBands] = {460, 550, 640};
  const cuvis_cuda_image_description_t frame = {.struct_size = sizeof frame,
                                                .width = kWidth,
                                                .height = kHeight,
                                                .channels = kBands,
                                                .format = CUVIS_CUDA_FORMAT_UINT16,
                                                .layout = CUVIS_CUDA_LAYOUT_BIP,
                                                .wavelengths = wavelengths};
  CUVIS_CUDA_PUBLISHER publisher = 0;
  check(cuvis_cuda_publisher_create(argv[1], gpus > 0 ? 0 : CUVIS_CUDA_DEVICE_HOST, &frame, NULL,
                                    &publisher));
  printf("Waiting for a subscriber on %s.\n", gpus > 0 ? "GPU 0" : "the host device");
  fflush(stdout);
  check(cuvis_cuda_publisher_wait_for_subscribers(publisher, 1, CUVIS_CUDA_WAIT_FOREVER));

  static uint16_t pixels[kWidth * kHeight * kBands];
  for (uint32_t number = 1; number <= kFrames; ++number) {
    const uint32_t exposure_us = 100 * number;
    expose(pixels, exposure_us);
    const cuvis_cuda_publish_options_t options = {
        .struct_size = sizeof options, .user_data = &exposure_us, .user_size = sizeof exposure_us};
    /* To fill a slot with a kernel instead, acquire it, launch, and publish it on that stream. */
    check(cuvis_cuda_publisher_publish_from(publisher, pixels, sizeof pixels,
                                            CUVIS_CUDA_WAIT_FOREVER, &options));
  }

  /* Subscribers still get the frames that are due to them. */
  check(cuvis_cuda_publisher_free(&publisher));
  printf("Published %d frames.\n", kFrames);
  return 0;
}
