#include "camera.h"

#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>

enum { kWidth = 32, kHeight = 24, kChannels = 4, kSlots = 3, kWaitSeconds = 10 };
enum { kElements = kWidth * kHeight * kChannels, kFrameBytes = kElements * sizeof(uint16_t) };

static const double kWavelengths[kChannels] = {450, 550, 670, 800};
static const cuvis_cuda_image_description_t kFrame = {.struct_size = sizeof kFrame,
                                                      .width = kWidth,
                                                      .height = kHeight,
                                                      .channels = kChannels,
                                                      .format = CUVIS_CUDA_FORMAT_UINT16,
                                                      .wavelengths = kWavelengths};

typedef struct {
  bool in_use;            /* until the release callback, which may be long after camera_free() */
  CUVIS_MESU measurement; /* the SDK's own number, or 0 */
  CUVIS_CUDA_MEM cube;    /* the measurement's reference */
} Slot;

static int device;
static char* ring;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t slot_released = PTHREAD_COND_INITIALIZER;
static Slot slots[kSlots];
static CUVIS_MESU last_number;

/* The mutex is held for these two. */
static Slot* free_slot(void) {
  for (Slot* slot = slots; slot < slots + kSlots; ++slot) {
    if (!slot->in_use) return slot;
  }
  return NULL;
}

static Slot* slot_of(CUVIS_MESU measurement) {
  for (Slot* slot = slots; slot < slots + kSlots; ++slot) {
    if (measurement != 0 && slot->measurement == measurement) return slot;
  }
  return NULL;
}

/* Gives the next number too. Numbers stay below the library's. */
static Slot* take_slot(CUVIS_MESU* number) {
  const struct timespec deadline = {.tv_sec = time(NULL) + kWaitSeconds};
  pthread_mutex_lock(&mutex);
  while (free_slot() == NULL && pthread_cond_timedwait(&slot_released, &mutex, &deadline) == 0) {
  }
  Slot* slot = free_slot();
  if (slot != NULL) {
    slot->in_use = true;
    *number = last_number = last_number % (CUVIS_CUDA_FIRST_HANDLE - 1) + 1;
  }
  pthread_mutex_unlock(&mutex);
  return slot;
}

/* The release callback: no handle, export, importer or kernel uses the slot any more. It may run
 * inside a free, so the SDK never frees a handle while it holds the mutex. */
static void release_slot(void* memory, void* slot) {
  (void)memory;
  pthread_mutex_lock(&mutex);
  ((Slot*)slot)->in_use = false;
  pthread_cond_signal(&slot_released);
  pthread_mutex_unlock(&mutex);
}

/* The resolver. The library takes the handle over, so it gets a copy. */
static CUVIS_STATUS find_image(CUVIS_MESU measurement, const char* key, CUVIS_CUDA_MEM* image,
                               void* user) {
  (void)user;
  CUVIS_STATUS status = status_no_measurement;
  pthread_mutex_lock(&mutex);
  const Slot* slot = slot_of(measurement);
  if (slot != NULL) {
    status = strcmp(key, "cube") == 0 ? cuvis_cuda_mem_copy_handle(slot->cube, image)
                                      : status_not_available;
  }
  pthread_mutex_unlock(&mutex);
  return status;
}

/* Stands in for the sensor: element i of frame n is i + 1000 n. */
static CUVIS_STATUS expose(CUVIS_CUDA_MEM cube, CUVIS_MESU number) {
  uint16_t pixels[kElements];
  for (uint32_t i = 0; i < kElements; ++i) pixels[i] = (uint16_t)(i + 1000 * (uint32_t)number);
  return cuvis_cuda_mem_upload(cube, 0, pixels, sizeof pixels);
}

CUVIS_STATUS camera_start(void) {
  int gpus = 0;
  CUVIS_STATUS status = cuvis_cuda_device_get_count(&gpus);
  if (status != status_ok) return status;
  device = gpus > 0 ? 0 : CUVIS_CUDA_DEVICE_HOST;

  /* Stands in for the SDK's own allocator, so that the example links no CUDA: LEGACY memory is what
   * cudaMalloc() gives. From here on only the pointer is used, for as long as the process lives. */
  const int backend = gpus > 0 ? CUVIS_CUDA_IPC_BACKEND_LEGACY : CUVIS_CUDA_IPC_BACKEND_AUTO;
  CUVIS_CUDA_MEM block = 0;
  CUVIS_CUDA_MEM_VIEW view;
  status = cuvis_cuda_mem_alloc(device, (uint64_t)kSlots * kFrameBytes, backend, &block);
  if (status == status_ok) status = cuvis_cuda_mem_get_view(block, &view);
  if (status != status_ok) return status;
  ring = (char*)view.device_ptr;

  return cuvis_cuda_measurement_set_resolver(find_image, NULL);
}

CUVIS_STATUS camera_capture(CUVIS_MESU* measurement) {
  CUVIS_MESU number = 0;
  Slot* slot = take_slot(&number);
  if (slot == NULL) return status_timeout;

  char* pointer = ring + (slot - slots) * kFrameBytes;
  CUVIS_CUDA_MEM memory = 0;
  CUVIS_STATUS status =
      cuvis_cuda_mem_wrap(device, pointer, kFrameBytes, release_slot, slot, &memory);
  if (status != status_ok) {
    release_slot(pointer, slot); /* a wrap that fails never calls it */
    return status;
  }
  CUVIS_CUDA_MEM cube = 0;
  status = expose(memory, number);
  if (status == status_ok) status = cuvis_cuda_image_from_mem(memory, &kFrame, &cube);
  cuvis_cuda_mem_free(&memory);
  if (status != status_ok) return status;

  pthread_mutex_lock(&mutex);
  slot->cube = cube;
  slot->measurement = *measurement = number;
  pthread_mutex_unlock(&mutex);
  return status_ok;
}

CUVIS_STATUS camera_free(CUVIS_MESU* measurement) {
  CUVIS_CUDA_MEM cube = 0;
  pthread_mutex_lock(&mutex);
  Slot* slot = slot_of(*measurement);
  if (slot != NULL) {
    cube = slot->cube;
    slot->measurement = *measurement = 0;
  }
  pthread_mutex_unlock(&mutex);
  return slot != NULL ? cuvis_cuda_mem_free(&cube) : status_no_measurement;
}

const char* camera_cuda_error(void) { return cuvis_cuda_last_error_msg(); }
