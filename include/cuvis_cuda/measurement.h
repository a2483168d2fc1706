/**
 * @file
 * Measurements, which hold images by key, and files: ENVI, TIFF and `.npy`.
 */
#ifndef CUVIS_CUDA_MEASUREMENT_H
#define CUVIS_CUDA_MEASUREMENT_H

#include "image.h"
#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

#define CUVIS_CUDA_FILE CUVIS_HANDLE /**< A file that is described or open. */

/**
 * Hears that @p i_done of @p i_total bytes have been moved; a result other than 0 cancels the work.
 * It runs on the calling thread, first with 0 and, unless cancelled, last with the total. A save
 * that waits for another repeats its last report, so that it can be cancelled.
 */
typedef int (*cuvis_cuda_progress_callback_t)(uint64_t i_done, uint64_t i_total, void* i_pUser);

/** How to load a file. */
typedef struct cuvis_cuda_load_options_t {
  uint64_t struct_size;                    /**< Set by the caller. */
  cuvis_cuda_progress_callback_t progress; /**< Optional. */
  void* progress_user;                     /**< Passed to `progress`. */
  int32_t backend;                         /**< The images' backend. */
  int32_t reserved;                        /**< Zero. */
  /** By default all. Of a BSQ or BIL file, only these are read. */
  const cuvis_cuda_bands_t* bands;
  uint64_t first_line;   /**< The lines before it are not read. */
  uint64_t lines;        /**< By default up to the last. */
  uint64_t cube_only;    /**< Other than 0, the cube's companion images are not read. */
  uint64_t first_column; /**< The first pixel of each line that is read. */
  uint64_t columns;      /**< By default up to the last. */
  uint64_t layout;       /**< The cube's #cuvis_cuda_layout_t once loaded; by default BIP. */
  /**
   * For `.npy`, and a TIFF of an array: the order of the array's axes, in the letters `h`, `w` and
   * `c` for height, width and channels. By default a `.npy` file is `"hwc"` or `"hw"`, and pages
   * are bands.
   */
  const CUVIS_CHAR* axes;
} cuvis_cuda_load_options_t;

/** How a saved TIFF file is compressed. */
enum cuvis_cuda_compression_t {
  CUVIS_CUDA_COMPRESSION_NONE = 0,   /**< Not at all. */
  CUVIS_CUDA_COMPRESSION_DEFLATE = 1 /**< With Deflate, which loses nothing. */
};

/** How to save a file. */
typedef struct cuvis_cuda_save_options_t {
  uint64_t struct_size;                    /**< Set by the caller. */
  cuvis_cuda_progress_callback_t progress; /**< Optional. */
  void* progress_user;                     /**< Passed to `progress`. */
  const CUVIS_CHAR* key;                   /**< The one image to save; by default all. */
  uint64_t compression;                    /**< For TIFF only: a #cuvis_cuda_compression_t. */
  const CUVIS_CHAR* axes; /**< For `.npy` only: `"hwc"`, the default, `"hcw"` or `"chw"`. */
} cuvis_cuda_save_options_t;

/** The files of a cube on disk. */
typedef struct cuvis_cuda_file_info_t {
  uint64_t struct_size;                /**< Set by the caller. */
  const CUVIS_CHAR* header_path;       /**< The header; in TIFF and `.npy`, the file. */
  const CUVIS_CHAR* data_path;         /**< The data file. */
  int32_t interleave;                  /**< The #cuvis_cuda_layout_t of the data file. */
  int32_t big_endian;                  /**< 1 if the data file is big-endian, else 0. */
  const CUVIS_CHAR* const* companions; /**< The keys of the images saved with the cube, or NULL. */
  uint64_t companion_count;            /**< Entries in `companions`. */
  const CUVIS_CHAR* format_name;       /**< `"ENVI"`, `"TIFF"` or `"NPY"`. */
} cuvis_cuda_file_info_t;

/** Creates a measurement with no images. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_measurement_create(CUVIS_MESU* o_pMesu);

/**
 * Loads a file onto a device: TIFF or `.npy`, known by its contents, or ENVI, named by its header
 * or its data. The cube is under `"cube"`, by default interleaved by pixel, in the file's element
 * type, and complete when this returns. Wavelengths that cannot be used are left out, with a
 * warning in the log.
 *
 * The images that were saved with the cube come back under their keys, whole and in their own
 * layout; one that is missing is an error. So is data that changes in size or time meanwhile.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_measurement_load(const CUVIS_CHAR* i_path, int i_device,
                                                        const cuvis_cuda_load_options_t* i_pOptions,
                                                        CUVIS_MESU* o_pMesu);

/**
 * Saves a measurement. A path that ends in `.tif`, `.tiff` or `.npy` gets that format, which holds
 * one image; the log warns of what the file cannot hold.
 *
 * Any other path saves the cube as an ENVI header and data file, in the image's own layout. A
 * header's path `x.hdr` writes its data to `x.raw`, or to the data file of the cube that it
 * replaces, and is refused if that would overwrite any other file. A path without `.hdr` names the
 * data file. GDAL's and ENVI's sidecars of a replaced cube are removed. A save that fails or is
 * cancelled leaves the folder as it was. ENVI has no float16, so that is saved as float32.
 *
 * Each other image, up to 255, is saved beside the cube as its companion `x.KEY.hdr`, and the other
 * companions of a replaced cube are removed. With a `key`, that image alone is saved, as the file's
 * cube; former companions then stay on the disk, unlisted. Of an embedding SDK's measurement, which
 * cannot list its images, one image is saved.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_measurement_save(
    CUVIS_MESU i_mesu, const CUVIS_CHAR* i_path, const cuvis_cuda_save_options_t* i_pOptions);

/**
 * Frees a measurement and sets the handle to 0; handles taken from it stay valid. It fences as
 * cuvis_cuda_mem_free() does.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_measurement_free(CUVIS_MESU* i_mesu);

/**
 * Stores a reference to an image under a key of 1 to 255 bytes, in place of any that was there. The
 * caller still frees @p i_image.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_measurement_put_image(CUVIS_MESU i_mesu,
                                                             const CUVIS_CHAR* i_key,
                                                             CUVIS_CUDA_MEM i_image);

/** Gives a new handle to the image under a key, as it is; or #status_not_available. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_measurement_get_image(CUVIS_MESU i_mesu,
                                                             const CUVIS_CHAR* i_key,
                                                             CUVIS_CUDA_MEM* o_pImage);

/** Counts a measurement's images. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_measurement_get_key_count(CUVIS_MESU i_mesu,
                                                                 uint64_t* o_pCount);

/** Gives the keys in the order in which they were first put. They live with the measurement. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_measurement_get_key(CUVIS_MESU i_mesu, uint64_t i_index,
                                                           const CUVIS_CHAR** o_pKey);

/**
 * Describes a file without loading it. It reads the header
 * alone and uses no device, but warns and fails as a load would: data that is missing or cut short
 * is an error. The handle keeps no file open.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_file_describe(const CUVIS_CHAR* i_path,
                                                     CUVIS_CUDA_FILE* o_pFile);

/**
 * Parses a file once, for many threads to read windows of it. @p i_axes is NULL, or as in
 * cuvis_cuda_load_options_t. The handle also answers as a described file's does.
 *
 * The file stays open, and may be mapped. Its size and time are checked before and after each
 * window, and a change is an error. But if another program cuts the file short during the copy of a
 * window, the process gets `SIGBUS`. A load never maps, and has no such limit.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_file_open(const CUVIS_CHAR* i_path, const CUVIS_CHAR* i_axes,
                                                 CUVIS_CUDA_FILE* o_pFile);

/**
 * Reads the window of an open file that the options choose, into a new image that is complete when
 * this returns. It touches only the pages or tiles that hold the window, and no companion.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_file_read(CUVIS_CUDA_FILE i_file, int i_device,
                                                 const cuvis_cuda_load_options_t* i_pOptions,
                                                 CUVIS_CUDA_MEM* o_pImage);

/**
 * As cuvis_cuda_file_read(), but after the work on the default stream, and into a plain buffer of
 * the window's size, or into an image in that image's layout. An image keeps its description, and
 * is refused if that has other wavelengths, no-data, scale or georeferencing than the window. A
 * failure while reading leaves the target partly written.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_file_read_into(CUVIS_CUDA_FILE i_file,
                                                      const cuvis_cuda_load_options_t* i_pOptions,
                                                      CUVIS_CUDA_MEM i_target);

/** Gives the description that the whole cube would have once loaded, valid while the handle lives.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_file_get_description(
    CUVIS_CUDA_FILE i_file, cuvis_cuda_image_description_t* o_pDescription);

/** Names the cube's files. The pointers are valid while the handle lives. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_file_get_info(CUVIS_CUDA_FILE i_file,
                                                     cuvis_cuda_file_info_t* o_pInfo);

/** Frees a described or open file and sets the handle to 0. Freeing 0 does nothing. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_file_free(CUVIS_CUDA_FILE* i_file);

/**
 * Answers 1 if a save to @p i_savePath could replace or remove a file of the cube at @p i_cubePath
 * or of its companions, and 0 if not. Files are compared by identity, so symbolic and hard links
 * count. It fails if that cube cannot be loaded, or if a save would refuse that path.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_file_would_replace(const CUVIS_CHAR* i_savePath,
                                                          const CUVIS_CHAR* i_cubePath,
                                                          int* o_pReplaces);

#ifdef __cplusplus
}
#endif

#endif
