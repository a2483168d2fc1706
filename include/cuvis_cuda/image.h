/**
 * @file
 * Images: memory handles that carry a description. A description never changes.
 */
#ifndef CUVIS_CUDA_IMAGE_H
#define CUVIS_CUDA_IMAGE_H

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The type of an element. The first four equal #cuvis_imbuffer_format_t. */
enum cuvis_cuda_format_t {
  CUVIS_CUDA_FORMAT_UINT8 = 1,   /**< `uint8_t` */
  CUVIS_CUDA_FORMAT_UINT16 = 2,  /**< `uint16_t` */
  CUVIS_CUDA_FORMAT_UINT32 = 3,  /**< `uint32_t` */
  CUVIS_CUDA_FORMAT_FLOAT32 = 4, /**< `float` */
  CUVIS_CUDA_FORMAT_INT16 = 5,   /**< `int16_t` */
  CUVIS_CUDA_FORMAT_INT32 = 6,   /**< `int32_t` */
  CUVIS_CUDA_FORMAT_FLOAT64 = 7, /**< `double` */
  CUVIS_CUDA_FORMAT_FLOAT16 = 8  /**< IEEE 754 binary16 */
};

/** The order of the elements, which lie without gaps. */
enum cuvis_cuda_layout_t {
  CUVIS_CUDA_LAYOUT_BIP = 0, /**< By pixel: `[height][width][channels]`. */
  CUVIS_CUDA_LAYOUT_BIL = 1, /**< By line: `[height][channels][width]`. */
  CUVIS_CUDA_LAYOUT_BSQ = 2  /**< By band: `[channels][height][width]`. */
};

/** One key of an ENVI header that is neither geometry nor wavelengths. */
typedef struct cuvis_cuda_metadata_t {
  const CUVIS_CHAR* key;   /**< In lower case; ENVI's own with spaces, never underscores. */
  const CUVIS_CHAR* value; /**< As a header spells it, a list with its braces. */
} cuvis_cuda_metadata_t;

/**
 * What the bytes of an image mean. A function that takes one copies all that it points to.
 *
 * Its `metadata` may be a whole header: keys that describe a file's data, such as `samples`, are
 * passed over, and `wavelength` gives the wavelengths if `wavelengths` is NULL.
 */
typedef struct cuvis_cuda_image_description_t {
  uint64_t struct_size;                  /**< Set by the caller. */
  uint64_t width;                        /**< Pixels in a line, up to 2^31 - 1. */
  uint64_t height;                       /**< Lines, up to 2^31 - 1. */
  uint64_t channels;                     /**< Bands, up to 2^20. */
  int32_t format;                        /**< A #cuvis_cuda_format_t. */
  int32_t layout;                        /**< A #cuvis_cuda_layout_t. */
  const double* wavelengths;             /**< Nanometres, one per channel, or NULL. */
  const cuvis_cuda_metadata_t* metadata; /**< Header keys, up to 32 MiB in all. */
  uint64_t metadata_count;               /**< Entries in `metadata`, up to 65,536. */
  /**
   * The header's `;` comments without that sign, each line ended by LF; or NULL. They count towards
   * the 32 MiB of `metadata`.
   */
  const CUVIS_CHAR* comments;
} cuvis_cuda_image_description_t;

/** A choice of an image's bands, in one of three ways. They may repeat, and come in any order. */
typedef struct cuvis_cuda_bands_t {
  uint64_t struct_size;    /**< Set by the caller. */
  const uint64_t* indices; /**< Bands by number, from 0. */
  /**
   * Or the nearest band to each of these nanometres. Each must lie within the image's range, give
   * or take 10 nm or the mean distance between its bands, whichever is more.
   */
  const double* wavelengths;
  uint64_t count; /**< Of the indices or the wavelengths. */
  double from_nm; /**< Or all bands from this wavelength... */
  double to_nm;   /**< ...up to and including this one, which may be infinite. */
} cuvis_cuda_bands_t;

/** How an image lies in memory. Every size is in bytes. */
typedef struct cuvis_cuda_sizes_t {
  uint64_t struct_size;  /**< Set by the caller. */
  uint64_t element;      /**< Of one element. */
  uint64_t total;        /**< Of the whole image. */
  uint64_t line_stride;  /**< From one line to the next. */
  uint64_t pixel_stride; /**< From one pixel of a line to the next. */
  uint64_t band_stride;  /**< From one band to the next. */
} cuvis_cuda_sizes_t;

/** Names a #cuvis_cuda_format_t as NumPy does, such as "uint16". The text is never freed. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_format_get_name(int i_format, const CUVIS_CHAR** o_pName);

/** Names a #cuvis_cuda_layout_t: "bip", "bil" or "bsq". The text is never freed. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_layout_get_name(int i_layout, const CUVIS_CHAR** o_pName);

/** Gives the sizes and strides of an image. It fails for a geometry that no image can have. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_description_get_sizes(
    const cuvis_cuda_image_description_t* i_pDescription, cuvis_cuda_sizes_t* o_pSizes);

/**
 * Resolves a choice of bands to their indices, as a load or a conversion would; NULL chooses all.
 * It gives their number, and writes the first @p i_capacity of them. So a call with a capacity of 0
 * and no array counts them.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_bands_resolve(
    const cuvis_cuda_image_description_t* i_pDescription, const cuvis_cuda_bands_t* i_pBands,
    uint64_t* o_pIndices, uint64_t i_capacity, uint64_t* o_pCount);

/**
 * Allocates an image and copies @p i_pSource into it, as a plain transfer does. The source is a
 * host pointer or a pointer on any GPU; with NULL the contents are undefined.
 */
CUVIS_CUDA_API CUVIS_STATUS
cuvis_cuda_image_create(int i_device, const cuvis_cuda_image_description_t* i_pDescription,
                        const void* i_pSource, int i_backend, CUVIS_CUDA_MEM* o_pImage);

/**
 * Makes a new handle that sees the memory of @p i_mem as an image, without a copy. The buffer must
 * be exactly as long as the image, and aligned to an element.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_image_from_mem(
    CUVIS_CUDA_MEM i_mem, const cuvis_cuda_image_description_t* i_pDescription,
    CUVIS_CUDA_MEM* o_pImage);

/**
 * Gives an image's description, whose pointers are valid while the handle lives. A buffer that has
 * none is #status_not_available.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_image_get_description(
    CUVIS_CUDA_MEM i_image, cuvis_cuda_image_description_t* o_pDescription);

/**
 * Finds a header key, in any case; one of ENVI's own also by underscores, as `map_info`. The value
 * is valid while the handle lives. A missing key is #status_not_available.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_image_get_metadata(CUVIS_CUDA_MEM i_image,
                                                          const CUVIS_CHAR* i_key,
                                                          const CUVIS_CHAR** o_pValue);

/**
 * Draws an image for the eye, as a new uint8 BIP image on the host device with red, green and blue
 * bands, or one grey band. It reads the image as a plain transfer does.
 *
 * The bands are those nearest to 640, 550 and 460 nm if each lies within 40 nm; else the header's
 * `default bands`; else three that are spread over the image's. Each is stretched between its 2nd
 * and 98th percentile, and true colours are brightened for a screen. No-data, NaN and infinities
 * are black.
 *
 * A class map, which is one integer band with a `class lookup`, has its classes' colours, and dark
 * grey for a value that is no class.
 *
 * The preview has every n-th pixel of every n-th line, with the least n that keeps it within
 * @p i_maxSide pixels a side and @p i_maxPixels in all; 0 sets no limit. @p o_pBands is NULL, or
 * has room for three indices and gets one for each band of the preview.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_image_preview(CUVIS_CUDA_MEM i_image, uint64_t i_maxSide,
                                                     uint64_t i_maxPixels, uint64_t* o_pBands,
                                                     CUVIS_CUDA_MEM* o_pPreview);

#ifdef __cplusplus
}
#endif

#endif
