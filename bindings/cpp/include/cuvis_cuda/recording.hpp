/**
 * @file
 * Recordings: a recorder writes a channel to a folder, and a player publishes files as a channel.
 */
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "channel.hpp"
#include "measurement.hpp"

namespace cuvis_cuda {

/** How to record; see #cuvis_cuda_recorder_options_t. */
struct RecorderOptions {
  bool append = false;   ///< Go on after an earlier recording in the folder.
  bool follow = false;   ///< When the publisher ends, go on with the next.
  uint64_t count = 0;    ///< End after this many frames or lines; 0 means with the channel.
  Timeout timeout = {};  ///< Fail if nothing comes for this long.
};

/** What a recorder has written so far. */
struct RecorderInfo {
  uint64_t recorded = 0;  ///< Frames or lines that are whole in the folder.
  uint64_t missed = 0;    ///< Frames or lines that were lost before or between them.
  uint64_t restarts = 0;  ///< Times that it went on with another publisher.
  uint64_t bytes = 0;     ///< Of the recorded images, as the channel had them.
  SubscriberState state = SubscriberState::kWaiting;  ///< What has become of the publisher.
  bool is_lines = false;        ///< Whether the last that it recorded was a line.
  std::string first_file = {};  ///< The name of its first header in the folder, or empty.
  std::string last_file = {};   ///< The name of its last header, or empty.
};

/** Records a channel into a folder, on a thread of its own. Destroying it stops it. */
class Recorder : public Owner<Recorder, cuvis_cuda_recorder_free> {
 public:
  /** An empty owner. */
  Recorder() = default;

  /** Starts recording; see cuvis_cuda_recorder_create(). */
  Recorder(const std::string& name, const std::string& folder,
           const RecorderOptions& options = {}) {
    auto given = detail::sized<cuvis_cuda_recorder_options_t>();
    if (options.append) given.flags |= CUVIS_CUDA_RECORD_APPEND;
    if (options.follow) given.flags |= CUVIS_CUDA_RECORD_FOLLOW;
    given.timeout_ms = static_cast<uint32_t>(detail::positive_milliseconds_in(options.timeout));
    given.count = options.count;
    *this = adopt(detail::output_of<cuvis_cuda_recorder_create>(
        detail::c_text("Recorder", name), detail::c_text("Recorder", folder), &given));
  }

  /**
   * Whether the recording has ended within the time. It throws the failure that ended it, which is
   * a PublisherDied if the publisher was killed or crashed.
   */
  bool wait(Timeout timeout = {}) const try {
    return detail::output_of<cuvis_cuda_recorder_wait>(get(), detail::milliseconds_in(timeout)) !=
           0;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kClosed && info().state == SubscriberState::kPublisherDied) {
      throw PublisherDied(error);
    }
    throw;
  }

  /** Ends the recording after what has been published, and waits for it. Throws as wait() does. */
  void stop() const {
    if (cuvis_cuda_recorder_stop(get()) != status_ok) wait();
  }

  /** What has been recorded so far. */
  RecorderInfo info() const {
    const auto found = detail::output_of<cuvis_cuda_recorder_get_info>(get());
    return {found.recorded,
            found.missed,
            found.restarts,
            found.bytes,
            static_cast<SubscriberState>(found.state),
            found.is_lines != 0,
            found.first_file,
            found.last_file};
  }

  /** Of the first frame, or with a height of 0 of the first line. Throws until there is one. */
  Description description() const {
    return detail::from_c(detail::output_of<cuvis_cuda_recorder_get_description>(get()));
  }
};

/** How to play; see #cuvis_cuda_player_options_t. */
struct PlayerOptions {
  bool loop = false;      ///< Start again after the last file, until it is stopped.
  bool as_lines = false;  ///< Play cubes on a line channel.
  double rate = 0;        ///< Frames or lines a second; 0 for the default, infinity for no pauses.
  uint64_t count = 0;     ///< Go round the files until this many frames or lines are published.
  uint32_t subscribers = 0;         ///< Start once this many are attached.
  Timeout timeout = {};             ///< Fail if subscribers keep it waiting for this long.
  uint64_t cache_bytes = 0;         ///< Device memory for frames that are loaded only once.
  uint64_t first_line = 0;          ///< On a line channel, the first line of each file to play.
  uint64_t lines = 0;               ///< On a line channel, the lines of each file; 0 means all.
  PublisherOptions publisher = {};  ///< Its conversion works for frames too.
  ProgressCallback progress = {};   ///< Hears of the files that the constructor has read.
};

/** What a player has published so far. */
struct PlayerInfo {
  uint64_t published = 0;               ///< Frames or lines, without the gaps between them.
  uint64_t length = 0;                  ///< Frames or lines in one pass through the files.
  std::chrono::nanoseconds duration{};  ///< From publishing the first to publishing the last.
};

/** The first file that a player would play; see cuvis_cuda_player_describe_source(). */
struct PlayerSource {
  FileInfo file = {};     ///< Its description is the one to plan the player's conversion for.
  bool is_lines = false;  ///< Whether it plays on a line channel: then plan for a height of 0.
};

/// @cond
namespace detail {

// The result points into `paths`.
inline std::vector<const char*> c_paths(const std::vector<std::string>& paths) {
  std::vector<const char*> pointers;
  pointers.reserve(paths.size());
  for (const std::string& path : paths) pointers.push_back(c_text("Player", path));
  return pointers;
}

}  // namespace detail
/// @endcond

/** Plays recordings or files through a channel, on a thread of its own, until destroyed. */
class Player : public Owner<Player, cuvis_cuda_player_free> {
 public:
  /** An empty owner. */
  Player() = default;

  /** Checks the files and starts playing; see cuvis_cuda_player_create(). */
  Player(const std::string& name, int device, const std::vector<std::string>& paths,
         const PlayerOptions& options = {}) {
    const char* channel = detail::c_text("Player", name);
    const auto pointers = detail::c_paths(paths);
    const auto publisher = detail::for_c(options.publisher);
    auto given = detail::sized<cuvis_cuda_player_options_t>();
    if (options.loop) given.flags |= CUVIS_CUDA_PLAY_LOOP;
    if (options.as_lines) given.flags |= CUVIS_CUDA_PLAY_AS_LINES;
    given.subscribers = options.subscribers;
    given.rate = options.rate;
    given.count = options.count;
    given.timeout_ms = detail::positive_milliseconds_in(options.timeout);
    given.cache_bytes = options.cache_bytes;
    given.first_line = options.first_line;
    given.lines = options.lines;
    given.publisher = &publisher;
    CUVIS_CUDA_PLAYER player = 0;
    detail::with_progress(given, options.progress, [&](const auto& complete) {
      return cuvis_cuda_player_create(channel, device, pointers.data(), pointers.size(), &complete,
                                      &player);
    });
    *this = adopt(player);
  }

  /** Describes the source for which to plan the conversion of a player of these paths. */
  static PlayerSource source(const std::vector<std::string>& paths, bool as_lines = false) {
    const auto pointers = detail::c_paths(paths);
    int is_lines = 0;
    CUVIS_CUDA_FILE file = 0;
    check(cuvis_cuda_player_describe_source(pointers.data(), pointers.size(),
                                            as_lines ? CUVIS_CUDA_PLAY_AS_LINES : 0, &is_lines,
                                            &file));
    return {detail::take_file_info(file), is_lines != 0};
  }

  /** Whether it has closed its channel within the time. It throws the failure that ended it. */
  bool wait(Timeout timeout = {}) const {
    return detail::output_of<cuvis_cuda_player_wait>(get(), detail::milliseconds_in(timeout)) != 0;
  }

  /** Ends the playing now, and closes the channel. Throws as wait() does. */
  void stop() const { check(cuvis_cuda_player_stop(get())); }

  /** What has been published so far. */
  PlayerInfo info() const {
    const auto found = detail::output_of<cuvis_cuda_player_get_info>(get());
    return {found.published, found.length, std::chrono::nanoseconds(found.duration_ns)};
  }

  /** Its channel as it is now, or as it was just before it closed. */
  ChannelInfo channel_info() const {
    return detail::from_c(detail::output_of<cuvis_cuda_player_get_channel_info>(get()));
  }

  /** Of the channel's frames, or with a height of 0 of its lines. */
  Description description() const {
    return detail::from_c(detail::output_of<cuvis_cuda_player_get_description>(get()));
  }
};

}  // namespace cuvis_cuda
