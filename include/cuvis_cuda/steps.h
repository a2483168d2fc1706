/**
 * @file
 * Spectral steps: a chain of operations on each pixel's spectrum, which a conversion runs in its
 * one pass over the source.
 *
 * The steps come after the crop, the choice of bands and the calibration, and before scale, offset,
 * clamp and rounding. They compute in float32, whatever the formats. Their result is float32 by
 * default, and has no `reflectance scale factor`. An integer format needs a `scale`, and always has
 * a `data ignore value`, which stands for NaN.
 *
 * No-data enters the steps as NaN, and a result that is not defined is NaN too. A step on each
 * value keeps a NaN in its band. A linear step passes it to each result that gives the band a
 * weight other than 0. Any other step passes it to all results that it computes from that band. An
 * infinity stays one or becomes NaN.
 *
 * A chain that ends in #CUVIS_CUDA_STEP_ARGMAX or #CUVIS_CUDA_STEP_ARGMIN gives a class map: one
 * uint8 band, which refuses another format, a scale, an offset and a clamp. Its keys are `classes`,
 * `class names`, `class lookup` (a colour for each class) and `data ignore value` (255).
 */
#ifndef CUVIS_CUDA_STEPS_H
#define CUVIS_CUDA_STEPS_H

#include "types.h"

#define CUVIS_CUDA_STEPS CUVIS_HANDLE /**< A chain of spectral steps. */

#define CUVIS_CUDA_CLASS_NONE 254    /**< In a class map: no class passed the threshold. */
#define CUVIS_CUDA_CLASS_NO_DATA 255 /**< In a class map: a score was NaN or infinite. */

#ifdef __cplusplus
extern "C" {
#endif

/** What a step does, and the fields of #cuvis_cuda_step_t that it takes. */
enum cuvis_cuda_step_kind_t {
  /**
   * `-log10(x)`. A value at or below 0 gives NaN. While the values are still in the unit of the
   * source's `reflectance scale factor`, they are divided by that factor first.
   */
  CUVIS_CUDA_STEP_ABSORBANCE = 1,
  /**
   * `values * x + bias`: a result for each of the `rows`, from as many bands as `columns`. `bias`,
   * and the results' `names` and `wavelengths`, are optional. A diagonal matrix keeps those of the
   * bands.
   */
  CUVIS_CUDA_STEP_MATRIX = 2,
  /**
   * The mean of each `window` neighbouring bands, and of their wavelengths. The last result is the
   * mean of the bands that are left, which may be fewer.
   */
  CUVIS_CUDA_STEP_BIN = 3,
  /**
   * The spectrum at `rows` other `wavelengths`, by linear interpolation. Each must lie within the
   * bands' range, give or take half the distance between the two bands at that end.
   *
   * With `fwhm`, a result is the mean of the bands within 1.5 FWHM of its wavelength, if there are
   * at least two. A band's weight is the Gaussian response at its wavelength, times the distance
   * between its two neighbours, or twice that to its only one. `names` is optional.
   */
  CUVIS_CUDA_STEP_RESAMPLE = 4,
  /**
   * A Savitzky-Golay filter of an odd `window`, a polynomial's `order` below that, and a
   * `derivative` up to the order, per band. It equals SciPy's `savgol_filter`, at the ends too.
   */
  CUVIS_CUDA_STEP_SAVITZKY_GOLAY = 5,
  /**
   * Red, green and blue in sRGB, from 0 to 1 and with its gamma: what the CIE 1931 observer sees of
   * a reflectance in D65 daylight. 1 in all bands is white, and a `reflectance scale factor` counts
   * as for absorbance. The bands must cover 460 to 640 nm; beyond their ends the spectrum is level.
   */
  CUVIS_CUDA_STEP_TRUE_COLOUR = 6,
  /**
   * The standard normal variate: `(x - mean) / deviation`, whose variance divides by n - 1. A
   * constant spectrum gives NaN, also after it was binned, resampled or filtered.
   */
  CUVIS_CUDA_STEP_SNV = 7,
  /** `x` over its Euclidean length. A spectrum of zeros gives NaN. */
  CUVIS_CUDA_STEP_L2 = 8,
  /** `(x - least) / (greatest - least)`. A constant spectrum gives NaN, as for SNV. */
  CUVIS_CUDA_STEP_MIN_MAX = 9,
  /**
   * `(a - b) / (a + b)` of the bands nearest to two `wavelengths`, so `rows` is 2. They are found
   * as for #cuvis_cuda_bands_t, and must be two different bands. A sum of 0 gives NaN.
   */
  CUVIS_CUDA_STEP_NORMALIZED_DIFFERENCE = 10,
  /**
   * The angle in radians to each of the `rows` spectra in `values`, which have `columns` bands and
   * optional `names`. A spectrum of zeros gives NaN.
   */
  CUVIS_CUDA_STEP_SPECTRAL_ANGLE = 11,
  /**
   * The index of the greatest of up to 254 scores, and of the first among equals. Below an optional
   * `threshold` it is #CUVIS_CUDA_CLASS_NONE. The classes have the `rows` optional `names`, or else
   * the scores' names. No step can follow.
   */
  CUVIS_CUDA_STEP_ARGMAX = 12,
  /** As #CUVIS_CUDA_STEP_ARGMAX, for the least score, which must not be above the `threshold`. */
  CUVIS_CUDA_STEP_ARGMIN = 13
};

/** The bits of cuvis_cuda_step_t::flags. */
enum cuvis_cuda_step_flag_t {
  CUVIS_CUDA_STEP_THRESHOLD_SET = 1 /**< `threshold` is set. */
};

/** One step. The fields that its kind does not take must be zero, and all numbers finite. */
typedef struct cuvis_cuda_step_t {
  uint64_t struct_size;      /**< Set by the caller. */
  int32_t kind;              /**< A #cuvis_cuda_step_kind_t. */
  uint32_t flags;            /**< Any of #cuvis_cuda_step_flag_t. */
  uint64_t rows;             /**< Of `values`, and the entries in each other array that is given. */
  uint64_t columns;          /**< Of `values`. */
  const double* values;      /**< `rows` times `columns` numbers, row after row. */
  const double* bias;        /**< Added to each result. */
  const double* wavelengths; /**< Nanometres. */
  const double* fwhm;        /**< Each response's full width at half maximum, in nanometres. */
  /**
   * Of the results or classes, in UTF-8. An ENVI list cannot hold a comma, a brace or a control
   * character, so in the result's keys these become `;`, a parenthesis and a space.
   */
  const CUVIS_CHAR* const* names;
  uint64_t window;     /**< Bands in a bin or a filter; a filter has up to 1,001. */
  uint64_t order;      /**< Of a filter's polynomial, up to 20. */
  uint64_t derivative; /**< Of a filter; 0 smooths. */
  double threshold;    /**< The worst score that still gives a class. */
} cuvis_cuda_step_t;

/** Names a #cuvis_cuda_step_kind_t as a file does, such as "snv". The text is never freed. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_step_kind_get_name(int i_kind, const CUVIS_CHAR** o_pName);

/** Makes an empty chain. A conversion with an empty chain is one without steps. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_steps_create(CUVIS_CUDA_STEPS* o_pSteps);

/**
 * Appends a copy of a step, and of all that it points to. A step that is wrong in itself is refused
 * here, and leaves the chain as it was. cuvis_cuda_conversion_create() refuses one that does not
 * fit the bands before it.
 *
 * A chain has up to 64 steps and 2^22 numbers, and a step takes and gives up to 4,096 bands. A GPU
 * with less than 100 KiB of shared memory may refuse more than 1,500. A name has up to 255 bytes.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_steps_append(CUVIS_CUDA_STEPS i_steps,
                                                    const cuvis_cuda_step_t* i_pStep);

/** Gives the number of steps in a chain. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_steps_get_count(CUVIS_CUDA_STEPS i_steps,
                                                       uint64_t* o_pCount);

/** Gives a step as it was appended, with pointers that are valid while the chain lives. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_steps_get(CUVIS_CUDA_STEPS i_steps, uint64_t i_index,
                                                 cuvis_cuda_step_t* o_pStep);

/**
 * Reads a chain from a JSON file of up to 128 MiB. A malformed file is #CUVIS_CUDA_ERROR_DAMAGED,
 * and one of a later version #CUVIS_CUDA_ERROR_UNSUPPORTED.
 *
 * @code{.json}
 * {"format": "cuvis_cuda steps", "version": 1, "steps": [
 *   {"step": "savitzky_golay", "window": 15, "order": 3, "derivative": 1},
 *   {"step": "bin", "window": 82},
 *   {"step": "matrix", "values": [[1, -1], [-1, 1]], "bias": [0, 0.5]},
 *   {"step": "argmax", "threshold": 0.25, "names": ["PET", "PVC"]}]}
 * @endcode
 *
 * A step's keys are the fields of #cuvis_cuda_step_t, without `rows`, `columns` and `flags`.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_steps_load(const CUVIS_CHAR* i_path,
                                                  CUVIS_CUDA_STEPS* o_pSteps);

/**
 * Writes a chain to a file from which cuvis_cuda_steps_load() gives exactly the same numbers. An
 * existing file is replaced at once, and stays as it was if the call fails.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_steps_save(CUVIS_CUDA_STEPS i_steps,
                                                  const CUVIS_CHAR* i_path);

/** Frees a chain and sets the handle to 0. Conversions that were planned with it stay valid. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_steps_free(CUVIS_CUDA_STEPS* i_steps);

#ifdef __cplusplus
}
#endif

#endif
