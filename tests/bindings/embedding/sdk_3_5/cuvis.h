/* Stands in for the header of cuvis SDK 3.5, which has the base types and no CUDA group. */
#ifndef CUVIS_SDK_C_H
#define CUVIS_SDK_C_H

#include <stdint.h>

#define SDK_CAPI
#define SDK_CCALL
#define CUVIS_CHAR char
#define CUVIS_INT int32_t
#define CUVIS_SIZE uint64_t
#define CUVIS_MAXBUF 256
/* These are spelt unlike the library's, so that a second definition is reported. */
#define CUVIS_HANDLE CUVIS_INT
#define CUVIS_HANDLE_NULL ((CUVIS_HANDLE)0)
#define CUVIS_MESU_CUBE_KEY ("cube")
#define CUVIS_MESU_INFO_BAD_PIXEL (1 << 1)

#define CUVIS_IMBUFFER_FORMAT enum cuvis_imbuffer_format_t
#define CUVIS_MESU CUVIS_HANDLE
#define CUVIS_STATUS enum cuvis_status_t

enum cuvis_status_t {
  status_ok = 1,
  status_error = -1,
  status_deferred = -10,
  status_overwritten = -11,
  status_timeout = -12,
  status_no_measurement = -20,
  status_not_available = -30,
  status_not_processed = -41,
  status_not_stored = -42,
  status_no_view = -43
};

enum cuvis_imbuffer_format_t {
  imbuffer_format_uint8 = 1,
  imbuffer_format_uint16 = 2,
  imbuffer_format_uint32 = 3,
  imbuffer_format_float = 4
};

#ifdef __cplusplus
extern "C" {
#endif

/* A measurement's cube is one line of bytes in host memory: the text that it was recorded from. */
SDK_CAPI CUVIS_STATUS SDK_CCALL cuvis_stand_in_record(const CUVIS_CHAR* text, CUVIS_MESU* mesu);
/* NULL for a number that is not one of this SDK's measurements. */
SDK_CAPI const CUVIS_CHAR* SDK_CCALL cuvis_stand_in_cube(CUVIS_MESU mesu);
SDK_CAPI CUVIS_STATUS SDK_CCALL cuvis_measurement_free(CUVIS_MESU* mesu);

#ifdef __cplusplus
}
#endif

#endif
