/**
 * @file
 * Recordings: a recorder writes a channel to a folder, and a player publishes files as a channel.
 *
 * Each works on a thread of its own, from its creation until it ends, is stopped or is freed.
 * Timeouts are in milliseconds, as those of channels are.
 */
#ifndef CUVIS_CUDA_RECORDING_H
#define CUVIS_CUDA_RECORDING_H

#include "channel.h"
#include "image.h"
#include "measurement.h"
#include "types.h"

#define CUVIS_CUDA_RECORDER CUVIS_HANDLE /**< A subscriber that writes to a folder. */
#define CUVIS_CUDA_PLAYER CUVIS_HANDLE   /**< A publisher that reads from files. */

#ifdef __cplusplus
extern "C" {
#endif

/** The bits of cuvis_cuda_recorder_options_t::flags. */
enum cuvis_cuda_recorder_flag_t {
  CUVIS_CUDA_RECORD_APPEND = 1, /**< It goes on after an earlier recording in the folder. */
  CUVIS_CUDA_RECORD_FOLLOW = 2  /**< When the publisher ends, it goes on with the next. */
};

/** How to record. */
typedef struct cuvis_cuda_recorder_options_t {
  uint64_t struct_size; /**< Set by the caller. */
  uint32_t flags;       /**< Any of #cuvis_cuda_recorder_flag_t. */
  uint32_t timeout_ms;  /**< It fails if nothing comes for this long; by default never. */
  uint64_t count; /**< It ends after this many frames or lines; by default with the channel. */
} cuvis_cuda_recorder_options_t;

/** What a recorder has written so far. */
typedef struct cuvis_cuda_recorder_info_t {
  uint64_t struct_size;      /**< Set by the caller. */
  uint64_t recorded;         /**< Frames or lines that are whole in the folder. */
  uint64_t missed;           /**< Frames or lines that were lost before or between them. */
  uint64_t restarts;         /**< Times that it went on with another publisher. */
  uint64_t bytes;            /**< Of the recorded images, as the channel had them. */
  int32_t state;             /**< Of its subscriber: a #cuvis_cuda_subscriber_state_t. */
  uint32_t is_lines;         /**< 1 if the last that it recorded was a line, else 0. */
  CUVIS_CHAR first_file[32]; /**< The name of its first header in the folder, or "". */
  CUVIS_CHAR last_file[32];  /**< The name of its last header, or "". */
} cuvis_cuda_recorder_info_t;

/** The bits of cuvis_cuda_player_options_t::flags. */
enum cuvis_cuda_player_flag_t {
  CUVIS_CUDA_PLAY_LOOP = 1, /**< It starts again after the last file, until it is stopped. */
  /** It plays cubes on a line channel: a BIL file in BIL, and any other in BIP. */
  CUVIS_CUDA_PLAY_AS_LINES = 2
};

/** How to play. */
typedef struct cuvis_cuda_player_options_t {
  uint64_t struct_size; /**< Set by the caller. */
  uint32_t flags;       /**< Any of #cuvis_cuda_player_flag_t. */
  /** It starts once this many are attached; by default once those are that waited for it. */
  uint32_t subscribers;
  /**
   * Frames or lines a second, from 0.001; infinity for no pauses. By default a recording has its
   * recorded pace, and other files play at 10 frames or 500 lines a second.
   */
  double rate;
  uint64_t count; /**< It goes round the files until it has published this many frames or lines. */
  /** It fails if subscribers keep it waiting for this long; by default never. */
  uint64_t timeout_ms;
  /**
   * Device memory for frames that are loaded only once, which holds at least one. By default 1 GB,
   * or an eighth of the free memory if that is less.
   */
  uint64_t cache_bytes;
  uint64_t first_line; /**< On a line channel, the lines of each file before this are left out. */
  uint64_t lines;      /**< On a line channel, the lines of each file to play; by default all. */
  /**
   * Optional. Here a `conversion` works for frames too, where it converts the cube. Plan it for
   * what cuvis_cuda_player_describe_source() gives. Its `progress` runs on the player's thread.
   */
  const cuvis_cuda_publisher_options_t* publisher;
  /** Optional. cuvis_cuda_player_create() reports the files that it has checked or loaded. */
  cuvis_cuda_progress_callback_t progress;
  void* progress_user; /**< Passed to `progress`. */
} cuvis_cuda_player_options_t;

/** What a player has published so far. */
typedef struct cuvis_cuda_player_info_t {
  uint64_t struct_size; /**< Set by the caller. */
  uint64_t published;   /**< Frames or lines, without the gaps between them. */
  uint64_t length;      /**< Frames or lines in one pass through the files. */
  uint64_t duration_ns; /**< From publishing the first of them to publishing the last. */
} cuvis_cuda_player_info_t;

/**
 * Starts recording a channel into a folder, which it creates. It subscribes as
 * cuvis_cuda_subscriber_create() does, to every frame, so a publisher that is not live waits for
 * the disk.
 *
 * Each frame becomes an ENVI file with its keys and its other images. A line channel becomes one
 * growing ENVI scan, with a table of its lines beside it. Whenever the process is killed, the
 * folder holds whole frames and lines that can be loaded.
 *
 * A folder that holds a recording, or that another recorder has, is #CUVIS_CUDA_ERROR_IN_USE.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_recorder_create(
    const CUVIS_CHAR* i_name, const CUVIS_CHAR* i_folder,
    const cuvis_cuda_recorder_options_t* i_pOptions, CUVIS_CUDA_RECORDER* o_pRecorder);

/**
 * Waits for the recording's end, and answers 1 if it has ended and is on the disk, or 0 if the time
 * is up. If a failure has ended it, such as a full disk, the call fails with that. A publisher that
 * died is #CUVIS_CUDA_ERROR_CLOSED. What was recorded before a failure stays whole.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_recorder_wait(CUVIS_CUDA_RECORDER i_recorder,
                                                     int i_timeout_ms, int* o_pHasEnded);

/**
 * Ends the recording after what was published before this call, and waits until that is on the
 * disk. It fails as cuvis_cuda_recorder_wait() does.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_recorder_stop(CUVIS_CUDA_RECORDER i_recorder);

/** Says what has been recorded. It works after the end and after a failure too. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_recorder_get_info(CUVIS_CUDA_RECORDER i_recorder,
                                                         cuvis_cuda_recorder_info_t* o_pInfo);

/**
 * Describes the first frame that was recorded, or with a height of 0 the first line. The pointers
 * are valid while the handle lives. Until there is one, the call is #status_not_available.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_recorder_get_description(
    CUVIS_CUDA_RECORDER i_recorder, cuvis_cuda_image_description_t* o_pDescription);

/**
 * Stops a recorder as cuvis_cuda_recorder_stop() does, and sets the handle to 0. A failure that no
 * call has returned goes to the log. A folder that the recorder made and left empty is removed.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_recorder_free(CUVIS_CUDA_RECORDER* i_recorder);

/**
 * Describes the first file that a player of these paths and flags would play, as the source for
 * which to plan its conversion. It answers 1 if the channel would be a line channel, whose
 * conversion is planned with a height of 0. Free the file with cuvis_cuda_file_free().
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_player_describe_source(const CUVIS_CHAR* const* i_pPaths,
                                                              uint64_t i_count, uint32_t i_flags,
                                                              int* o_pIsLines,
                                                              CUVIS_CUDA_FILE* o_pFile);

/**
 * Creates a channel, and starts playing recordings' folders or cubes' files through it, in order.
 * The channel closes after the last frame or line. Before it opens, all headers are checked and the
 * cache is filled: files that are damaged, cut short or unlike the first fail this call.
 *
 * What a recorder wrote has its timestamps, user data, gaps and other images again. A folder's
 * frames have their recorded layout too, and single files are played in BIP. A recorded scan plays
 * on a line channel, where a restart of its publisher is a gap of at least one line. The channel
 * has the keys that all files share, and each frame carries the rest of its own.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_player_create(const CUVIS_CHAR* i_name, int i_device,
                                                     const CUVIS_CHAR* const* i_pPaths,
                                                     uint64_t i_count,
                                                     const cuvis_cuda_player_options_t* i_pOptions,
                                                     CUVIS_CUDA_PLAYER* o_pPlayer);

/**
 * Waits for the player's end, and answers 1 if it has closed its channel, or 0 if the time is up.
 * If a failure has ended it, such as a file that has changed, the call fails with that.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_player_wait(CUVIS_CUDA_PLAYER i_player, int i_timeout_ms,
                                                   int* o_pHasEnded);

/** Ends the playing now, and closes the channel. It fails as cuvis_cuda_player_wait() does. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_player_stop(CUVIS_CUDA_PLAYER i_player);

/** Says what has been published. It works after the end and after a failure too. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_player_get_info(CUVIS_CUDA_PLAYER i_player,
                                                       cuvis_cuda_player_info_t* o_pInfo);

/** Describes the player's channel as it is now, or as it was just before it closed. */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_player_get_channel_info(CUVIS_CUDA_PLAYER i_player,
                                                               cuvis_cuda_channel_info_t* o_pInfo);

/**
 * Describes the channel's frames, or with a height of 0 its lines. The pointers are valid while the
 * handle lives.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_player_get_description(
    CUVIS_CUDA_PLAYER i_player, cuvis_cuda_image_description_t* o_pDescription);

/** Stops a player, and sets the handle to 0. A failure that no call has returned goes to the log.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_player_free(CUVIS_CUDA_PLAYER* i_player);

#ifdef __cplusplus
}
#endif

#endif
