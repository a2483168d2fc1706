#include <stddef.h>

#include "cuvis.h"

enum { kCapacity = 16 };

static const char* cubes[kCapacity];
static CUVIS_MESU last;

CUVIS_STATUS cuvis_stand_in_record(const CUVIS_CHAR* text, CUVIS_MESU* mesu) {
  if (last + 1 == kCapacity) return status_error;
  *mesu = ++last;
  cubes[*mesu] = text;
  return status_ok;
}

const CUVIS_CHAR* cuvis_stand_in_cube(CUVIS_MESU mesu) {
  return mesu > 0 && mesu < kCapacity ? cubes[mesu] : NULL;
}

CUVIS_STATUS cuvis_measurement_free(CUVIS_MESU* mesu) {
  if (cuvis_stand_in_cube(*mesu) == NULL) return status_error;
  cubes[*mesu] = NULL;
  *mesu = CUVIS_HANDLE_NULL;
  return status_ok;
}
