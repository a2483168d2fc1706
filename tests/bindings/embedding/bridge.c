#include "bridge.h"

#include <string.h>

CUVIS_STATUS upload_from_sdk(CUVIS_MESU mesu, const CUVIS_CHAR* key, CUVIS_CUDA_MEM* image,
                             void* device) {
  const char* cube = cuvis_stand_in_cube(mesu);
  if (cube == NULL) return status_no_measurement;
  if (strcmp(key, "cube") != 0) return status_not_available;
  const cuvis_cuda_image_description_t description = {sizeof description, strlen(cube), 1, 1,
                                                      CUVIS_CUDA_FORMAT_UINT8};
  return cuvis_cuda_image_create(*(int*)device, &description, cube, CUVIS_CUDA_IPC_BACKEND_AUTO,
                                 image);
}
