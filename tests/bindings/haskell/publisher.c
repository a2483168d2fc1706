/* test_binding_publisher NAME COUNT [float16]: prints "ready", waits for a subscriber, publishes
 * COUNT frames, prints "published", and closes the channel when its input ends.
 *
 * A frame is 4 x 3 x 2 uint8 by band. In frame n, byte i is n + i, the timestamp is 1000 n and the
 * user data is "frame", a NUL and the byte n. With a third argument the same bytes are one band of
 * float16.
 */
#include <cuvis_cuda.h>
#include <stdio.h>
#include <stdlib.h>

static void check(CUVIS_STATUS status) {
  if (status == status_ok) return;
  fprintf(stderr, "%s\n", cuvis_cuda_last_error_msg());
  exit(1);
}

static void say(const char* line) {
  puts(line);
  fflush(stdout);
}

int main(int argc, char** argv) {
  enum { kPatienceMs = 60000 };
  if (argc < 3) return 2;
  const uint64_t count = strtoull(argv[2], NULL, 10);
  cuvis_cuda_image_description_t description = {
      sizeof description, 4, 3, 2, CUVIS_CUDA_FORMAT_UINT8, CUVIS_CUDA_LAYOUT_BSQ};
  if (argc > 3) {
    description.channels = 1;
    description.format = CUVIS_CUDA_FORMAT_FLOAT16;
  }
  int gpus = 0;
  CUVIS_CUDA_PUBLISHER publisher = 0;
  check(cuvis_cuda_device_get_count(&gpus));
  check(cuvis_cuda_publisher_create(argv[1], gpus > 0 ? 0 : CUVIS_CUDA_DEVICE_HOST, &description,
                                    NULL, &publisher));
  say("ready");
  /* A subscriber that expects no frame may have come and gone before the wait sees it. */
  if (count > 0) check(cuvis_cuda_publisher_wait_for_subscribers(publisher, 1, kPatienceMs));
  for (uint64_t n = 1; n <= count; ++n) {
    uint8_t pixels[4 * 3 * 2];
    for (size_t i = 0; i < sizeof pixels; ++i) pixels[i] = (uint8_t)(n + i);
    const uint8_t user[] = {'f', 'r', 'a', 'm', 'e', 0, (uint8_t)n};
    const cuvis_cuda_publish_options_t options = {.struct_size = sizeof options,
                                                  .user_size = sizeof user,
                                                  .user_data = user,
                                                  .timestamp_ns = 1000 * n};
    check(
        cuvis_cuda_publisher_publish_from(publisher, pixels, sizeof pixels, kPatienceMs, &options));
  }
  say("published");
  (void)getchar();
  check(cuvis_cuda_publisher_free(&publisher));
  return 0;
}
