/* Receives every frame of a channel until it ends. It may start before the publisher.
 *
 *   example-subscriber cam
 */
#include <cuvis_cuda.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(CUVIS_STATUS status) {
  if (status == status_ok) return;
  fprintf(stderr, "%s\n", cuvis_cuda_last_error_msg());
  exit(1);
}

/* A real subscriber gives the frame's view to its kernels instead, and downloads nothing. */
static void describe(CUVIS_CUDA_MEM frame) {
  cuvis_cuda_frame_info_t info = {.struct_size = sizeof info};
  cuvis_cuda_image_description_t image = {.struct_size = sizeof image};
  check(cuvis_cuda_frame_get_info(frame, &info));
  check(cuvis_cuda_image_get_description(frame, &image));
  printf("frame %" PRIu64 ": %" PRIu64 " x %" PRIu64 " x %" PRIu64, info.sequence, image.width,
         image.height, image.channels);
  if (image.format == CUVIS_CUDA_FORMAT_UINT16) {
    uint16_t first = 0;
    check(cuvis_cuda_mem_download(frame, 0, &first, sizeof first));
    printf(", first value %" PRIu16, first);
  }
  uint32_t exposure_us = 0;
  if (info.user_size == sizeof exposure_us) {
    memcpy(&exposure_us, info.user_data, sizeof exposure_us);
    printf(", exposed for %" PRIu32 " us", exposure_us);
  }
  printf("\n");
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s CHANNEL\n", argv[0]);
    return 2;
  }
  /* With CUVIS_CUDA_POLICY_LATEST it would skip frames rather than hold the publisher back. */
  const cuvis_cuda_subscriber_options_t options = {.struct_size = sizeof options,
                                                   .policy = CUVIS_CUDA_POLICY_EVERY};
  CUVIS_CUDA_SUBSCRIBER subscriber = 0;
  check(cuvis_cuda_subscriber_create(argv[1], &options, &subscriber));
  printf("Subscribed.\n");
  fflush(stdout);

  for (;;) {
    CUVIS_CUDA_MEM frame = 0;
    const CUVIS_STATUS status =
        cuvis_cuda_subscriber_receive(subscriber, CUVIS_CUDA_WAIT_FOREVER, &frame);
    if (status != status_ok && cuvis_cuda_last_error_kind() == CUVIS_CUDA_ERROR_CLOSED) break;
    check(status);
    describe(frame);
    /* The slot goes back once this process's GPU work on it has ended. */
    check(cuvis_cuda_mem_free(&frame));
  }

  int state = 0;
  check(cuvis_cuda_subscriber_get_state(subscriber, &state));
  check(cuvis_cuda_subscriber_free(&subscriber));
  if (state == CUVIS_CUDA_SUBSCRIBER_PUBLISHER_DIED) {
    fprintf(stderr, "The publisher has died.\n");
    return 1;
  }
  printf("The channel has ended.\n");
  return 0;
}
