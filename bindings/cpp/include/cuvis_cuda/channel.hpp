/**
 * @file
 * Live channels: their publishers, their subscribers and their frames or windows of lines.
 */
#pragma once

#include <algorithm>
#include <chrono>
#include <climits>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "buffer.hpp"
#include "convert.hpp"
#include "measurement.hpp"

namespace cuvis_cuda {

/** How long a call may wait, up to 24 days. With no value there is no limit. */
using Timeout = std::optional<std::chrono::milliseconds>;

/** Which frames a subscriber gets; see #cuvis_cuda_policy_t. */
enum class Policy {
  kLatest = CUVIS_CUDA_POLICY_LATEST,  ///< The newest. It holds no one back.
  kEvery = CUVIS_CUDA_POLICY_EVERY     ///< All, in order. The publisher waits, unless it is live.
};

/** What has become of a subscriber's publisher; see #cuvis_cuda_subscriber_state_t. */
enum class SubscriberState {
  kWaiting = CUVIS_CUDA_SUBSCRIBER_WAITING,                   ///< None, or no successor, yet.
  kAttached = CUVIS_CUDA_SUBSCRIBER_ATTACHED,                 ///< It is there.
  kPublisherClosed = CUVIS_CUDA_SUBSCRIBER_PUBLISHER_CLOSED,  ///< It closed, or exited normally.
  kPublisherDied = CUVIS_CUDA_SUBSCRIBER_PUBLISHER_DIED,      ///< It was killed or crashed.
  kFailed = CUVIS_CUDA_SUBSCRIBER_FAILED  ///< None came in time, or the subscription failed.
};

/** An Error of ErrorKind::kClosed for a channel whose publisher was killed or crashed. */
class PublisherDied : public Error {
 public:
  /** Takes the library's error. */
  explicit PublisherDied(const Error& closed) : Error(closed) {}
};

/** How to make a channel; see #cuvis_cuda_publisher_options_t. */
struct PublisherOptions {
  uint32_t slots = 0;                ///< What it has memory for; 0 means 10 frames, or 2,560 lines.
  Backend backend = Backend::kAuto;  ///< Of the one buffer that holds them.
  bool live = false;  ///< Never wait: a subscriber that falls behind loses its oldest frames.
  /** For a line channel: converts the lines that are published. The publisher keeps it alive. */
  const Conversion* conversion = nullptr;
};

/** When a frame is complete, and what it carries; see #cuvis_cuda_publish_options_t. */
struct PublishOptions {
  void* stream = nullptr;  ///< The frame is complete after the work now on it.
  bool complete = false;   ///< For publish(): no GPU work on the slot is pending.
  bool async = false;      ///< For publish_from(): do not wait for the copy.
  std::optional<uint64_t> timestamp_ns = {};  ///< By any clock; by default the time of publishing.
  std::string_view user_data = {};            ///< Up to #CUVIS_CUDA_FRAME_MAX_USER_DATA bytes.
  Metadata metadata = {};                     ///< Keys of this frame alone. Lines carry none.
  uint64_t missed = 0;  ///< Frames or lines that were lost just before this one, as by the camera.
  const uint64_t* line_timestamps_ns = nullptr;  ///< For a block of lines, one for each.
  /** Counts a block's published lines, so that after a timeout the same call continues it. */
  uint64_t* lines_done = nullptr;
};

/** How to subscribe; see #cuvis_cuda_subscriber_options_t. */
struct SubscriberOptions {
  Policy policy = Policy::kLatest;  ///< Which frames it gets.
  uint32_t quota = 0;               ///< Frames that it may hold at once; 0 means 2.
  bool read_only = false;           ///< Insists on the default, read-only frames.
  bool spin = false;                ///< Keep a core busy instead of sleeping.
  std::optional<int> device = {};   ///< The GPU to map onto; by default the one with the slots.
  /** How long a publisher that is already there may take to answer; 10 s by default. */
  std::optional<std::chrono::milliseconds> timeout = {};
  bool writable = false;  ///< Allow writes to the frames, which all other subscribers then see.
  Timeout wait = {};      ///< How long to wait for a publisher that is not there yet.
  uint32_t window = 0;    ///< Lines in each window of a line channel; 0 means 1.
  uint32_t step = 0;      ///< Lines from one window's start to the next one's; 0 means `window`.
  bool partial = false;   ///< Lines left over before a gap or the end come as a shorter window.
  bool follow = false;    ///< Go on with the next publisher of that name.
  /** The one stream on which the frames are used. Freeing a frame then fences only that stream. */
  std::optional<void*> stream = {};
};

/** What a frame carries beside its pixels. A window has that of its first line. */
struct FrameInfo {
  uint64_t sequence = 0;            ///< Counts the publisher's frames or lines from 1.
  uint64_t missed = 0;              ///< Frames or lines since the subscriber's last that it lost.
  uint64_t timestamp_ns = 0;        ///< As the publisher gave it.
  uint64_t published_ns = 0;        ///< `std::chrono::steady_clock` when it was published.
  std::string_view user_data = {};  ///< Valid while the frame lives.
  uint32_t restarts = 0;   ///< Publishers that the subscriber followed before this frame's.
  bool is_window = false;  ///< Whether it is from a line channel.
};

/** What became of the frames or lines; see #cuvis_cuda_subscriber_counters_t. */
struct SubscriberCounters {
  uint64_t received = 0;  ///< Frames, or lines that were in at least one window.
  uint64_t skipped = 0;   ///< Lines between windows, because the step is longer than the window.
  uint64_t missed = 0;    ///< All others.
  uint64_t restarts = 0;  ///< Times that the subscriber went on with a successor.
};

/** A channel as its publisher sees it. */
struct ChannelInfo {
  Geometry geometry = {};            ///< Of a frame. A line channel has a height of 0.
  int device = 0;                    ///< As the publisher numbers it.
  Backend backend = Backend::kAuto;  ///< The real one, never kAuto.
  uint32_t slots = 0;                ///< All of them.
  uint32_t slots_needed = 0;         ///< By the publisher and the present subscribers.
  uint32_t subscribers = 0;          ///< Attached now.
  uint32_t pid = 0;                  ///< The publisher's, in its own container.
  uint64_t published = 0;            ///< Frames or lines so far.
  bool live = false;                 ///< Whether the publisher never waits.
  uint32_t images = 0;               ///< In each frame, the cube included.
};

/// @cond
namespace detail {

inline int milliseconds_in(Timeout timeout) {
  if (!timeout) return CUVIS_CUDA_WAIT_FOREVER;
  return static_cast<int>(std::clamp<int64_t>(timeout->count(), 0, INT_MAX));
}

// Converts a timeout for an option in which C takes 0 for the default, so 0 ms becomes 1 ms.
inline uint64_t positive_milliseconds_in(const Timeout& timeout) {
  if (!timeout) return 0;
  return static_cast<uint64_t>(std::clamp<int64_t>(timeout->count(), 1, INT_MAX));
}

inline cuvis_cuda_publisher_options_t for_c(const PublisherOptions& options) {
  auto given = sized<cuvis_cuda_publisher_options_t>();
  given.slots = options.slots;
  given.backend = static_cast<int32_t>(options.backend);
  if (options.live) given.flags |= CUVIS_CUDA_PUBLISHER_LIVE;
  if (options.conversion != nullptr) {
    // C would take its handle of 0 to mean no conversion.
    if (!*options.conversion) refuse("Publisher", "the conversion is empty");
    given.conversion = options.conversion->get();
  }
  return given;
}

// Calls `publish` with a pointer to the C form of the options, and checks the status it returns.
template <class Publish>
void publish_with(const PublishOptions& options, Publish publish) {
  const auto keys = for_c("Publisher", options.metadata);
  auto given = sized<cuvis_cuda_publish_options_t>();
  if (options.complete) given.flags |= CUVIS_CUDA_PUBLISH_COMPLETE;
  if (options.async) given.flags |= CUVIS_CUDA_PUBLISH_ASYNC;
  given.user_size = static_cast<uint32_t>(std::min<uint64_t>(options.user_data.size(), UINT32_MAX));
  given.user_data = options.user_data.data();
  if (options.timestamp_ns) given.flags |= CUVIS_CUDA_PUBLISH_TIMESTAMP_SET;
  given.timestamp_ns = options.timestamp_ns.value_or(0);
  given.stream = options.stream;
  given.metadata = keys.data();
  given.metadata_count = keys.size();
  given.missed = options.missed;
  given.line_timestamps_ns = options.line_timestamps_ns;
  given.lines_done = options.lines_done;
  check(publish(&given));
}

inline FrameInfo from_c(const cuvis_cuda_frame_info_t& found) {
  return {found.sequence,
          found.missed,
          found.timestamp_ns,
          found.published_ns,
          {static_cast<const char*>(found.user_data), found.user_size},
          found.restarts,
          found.is_window != 0};
}

inline ChannelInfo from_c(const cuvis_cuda_channel_info_t& found) {
  return {{found.width, found.height, found.channels, static_cast<Format>(found.format),
           static_cast<Layout>(found.layout)},
          found.device,
          static_cast<Backend>(found.backend),
          found.slots,
          found.slots_needed,
          found.subscribers,
          found.pid,
          found.published,
          (found.flags & CUVIS_CUDA_PUBLISHER_LIVE) != 0,
          found.images};
}

}  // namespace detail
/// @endcond

/** The writing end of a channel. Destroying it closes the channel. */
class Publisher : public Owner<Publisher, cuvis_cuda_publisher_free> {
 public:
  /** An empty owner. */
  Publisher() = default;

  /** Creates a channel whose frames all have this description; with a height of 0, for lines. */
  Publisher(const std::string& name, int device, const Description& description,
            const PublisherOptions& options = {}) {
    const auto given = detail::for_c(options);
    CUVIS_CUDA_PUBLISHER publisher = 0;
    detail::with_c_description("Publisher", description, [&](const auto& frame) {
      check(cuvis_cuda_publisher_create(detail::c_text("Publisher", name), device, &frame, &given,
                                        &publisher));
    });
    *this = adopt(publisher);
  }

  /** Creates a channel whose frames are whole measurements, with images like those of @p model. */
  static Publisher like(const std::string& name, int device, const Measurement& model,
                        const PublisherOptions& options = {}) {
    const auto given = detail::for_c(options);
    return adopt(detail::output_of<cuvis_cuda_publisher_create_like>(
        detail::c_text("Publisher::like", name), device, model.get(), &given));
  }

  /** Waits until at least @p count subscribers are attached; with 0, for those now attaching. */
  void wait_for_subscribers(uint32_t count, Timeout timeout = {}) const {
    check(
        cuvis_cuda_publisher_wait_for_subscribers(get(), count, detail::milliseconds_in(timeout)));
  }

  /** A slot to fill and publish. Destroying it instead gives it back. */
  Buffer acquire(Timeout timeout = {}) const {
    return Buffer::adopt(
        detail::output_of<cuvis_cuda_publisher_acquire>(get(), detail::milliseconds_in(timeout)));
  }

  /** Publishes an acquired slot in stream order, and leaves it empty. A failure keeps it. */
  void publish(Buffer& slot, const PublishOptions& options = {}) const {
    CUVIS_CUDA_MEM handle = slot.get();
    detail::publish_with(options, [&](const auto* given) {
      return cuvis_cuda_publisher_publish(get(), &handle, given);
    });
    static_cast<void>(slot.release());
  }

  /** Publishes a copy of one frame or of whole lines: @p size bytes on the host or any GPU. */
  void publish_from(const void* source, uint64_t size, const PublishOptions& options = {},
                    Timeout timeout = {}) const {
    detail::publish_with(options, [&](const auto* given) {
      return cuvis_cuda_publisher_publish_from(get(), source, size,
                                               detail::milliseconds_in(timeout), given);
    });
  }

  /** Publishes a copy of an image that has the channel's geometry and wavelengths. */
  void publish_image(const Buffer& image, const PublishOptions& options = {},
                     Timeout timeout = {}) const {
    detail::publish_with(options, [&](const auto* given) {
      return cuvis_cuda_publisher_publish_image(get(), image.get(),
                                                detail::milliseconds_in(timeout), given);
    });
  }

  /** Publishes a copy of all images of a measurement, which must have the channel's keys. */
  void publish_measurement(const Measurement& measurement, const PublishOptions& options = {},
                           Timeout timeout = {}) const {
    detail::publish_with(options, [&](const auto* given) {
      return cuvis_cuda_publisher_publish_measurement(get(), measurement.get(),
                                                      detail::milliseconds_in(timeout), given);
    });
  }

  /** The channel as it is now. */
  ChannelInfo info() const {
    return detail::from_c(detail::output_of<cuvis_cuda_publisher_get_info>(get()));
  }
};

/** A reading end of a channel. Its frames outlive it. */
class Subscriber : public Owner<Subscriber, cuvis_cuda_subscriber_free> {
 public:
  /** An empty owner. */
  Subscriber() = default;

  /** Attaches to a channel: now, or in the background when it gets a publisher. */
  explicit Subscriber(const std::string& name, const SubscriberOptions& options = {}) {
    auto given = detail::sized<cuvis_cuda_subscriber_options_t>();
    if (options.read_only) given.flags |= CUVIS_CUDA_SUBSCRIBE_READ_ONLY;
    if (options.writable) given.flags |= CUVIS_CUDA_SUBSCRIBE_WRITABLE;
    if (options.spin) given.flags |= CUVIS_CUDA_SUBSCRIBE_SPIN;
    if (options.device) given.flags |= CUVIS_CUDA_SUBSCRIBE_DEVICE_SET;
    if (options.follow) given.flags |= CUVIS_CUDA_SUBSCRIBE_FOLLOW;
    if (options.partial) given.flags |= CUVIS_CUDA_SUBSCRIBE_PARTIAL;
    if (options.stream) {
      given.flags |= CUVIS_CUDA_SUBSCRIBE_STREAM_SET;
      given.stream = *options.stream;
    }
    given.policy = static_cast<int32_t>(options.policy);
    given.quota = options.quota;
    given.device = options.device.value_or(0);
    given.timeout_ms = detail::positive_milliseconds_in(options.timeout);
    given.wait_ms = detail::positive_milliseconds_in(options.wait);
    given.window = options.window;
    given.step = options.step;
    *this = adopt(detail::output_of<cuvis_cuda_subscriber_create>(
        detail::c_text("Subscriber", name), &given));
  }

  /**
   * The next frame. After the channel's last it throws ErrorKind::kClosed, as a PublisherDied if
   * the publisher was killed or crashed.
   */
  Buffer receive(Timeout timeout = {}) const try {
    return Buffer::adopt(
        detail::output_of<cuvis_cuda_subscriber_receive>(get(), detail::milliseconds_in(timeout)));
  } catch (const Error& error) {
    // This does not use state(), which throws if another thread has freed the handle.
    int found = CUVIS_CUDA_SUBSCRIBER_WAITING;
    if (error.kind() == ErrorKind::kClosed) cuvis_cuda_subscriber_get_state(get(), &found);
    if (found == CUVIS_CUDA_SUBSCRIBER_PUBLISHER_DIED) throw PublisherDied(error);
    throw;
  }

  /**
   * As receive(), but empty after the last frame: `while (auto frame = subscriber.next())`. It
   * still throws PublisherDied.
   */
  Buffer next(Timeout timeout = {}) const {
    try {
      return receive(timeout);
    } catch (const PublisherDied&) {
      throw;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kClosed) throw;
      return {};
    }
  }

  /** What has become of the publisher. */
  SubscriberState state() const {
    return static_cast<SubscriberState>(detail::output_of<cuvis_cuda_subscriber_get_state>(get()));
  }

  /** What became of the frames or lines so far, over all the publishers that it has followed. */
  SubscriberCounters counters() const {
    const auto found = detail::output_of<cuvis_cuda_subscriber_get_counters>(get());
    return {found.received, found.skipped, found.missed, found.restarts};
  }

  /** A file descriptor, which stays owned, that is readable while a receive would not wait. */
  int fd() const { return detail::output_of<cuvis_cuda_subscriber_get_fd>(get()); }
};

/** What a received frame carries. Throws for other memory. */
inline FrameInfo frame_info(const Buffer& frame) {
  return detail::from_c(detail::output_of<cuvis_cuda_frame_get_info>(frame.get()));
}

/** What one line of a window carries, counted from 0. */
inline FrameInfo line_info(const Buffer& window, uint64_t line) {
  return detail::from_c(detail::output_of<cuvis_cuda_frame_get_line_info>(window.get(), line));
}

/** The timestamp of each line of a received frame or window. */
inline std::vector<uint64_t> line_timestamps(const Buffer& frame) {
  std::vector<uint64_t> timestamps(frame.geometry().height);
  check(cuvis_cuda_frame_get_timestamps(frame.get(), timestamps.data(), timestamps.size()));
  return timestamps;
}

/** All images of a received frame or an acquired slot, without a copy. Each keeps the frame. */
inline Measurement frame_measurement(const Buffer& frame) {
  return Measurement::adopt(detail::output_of<cuvis_cuda_frame_get_measurement>(frame.get()));
}

/** A writable copy of a frame, made on @p stream; on the host device, page by page when written. */
inline Buffer copy_frame(const Buffer& frame, void* stream = nullptr) {
  return Buffer::adopt(detail::output_of<cuvis_cuda_frame_copy>(frame.get(), stream));
}

/** The names of the channels that have a publisher, sorted. */
inline std::vector<std::string> channel_names() {
  std::vector<std::string> names;
  // The callback may throw: the library catches that, and returns an error.
  check(cuvis_cuda_channel_list(
      [](const char* name, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(name);
      },
      &names));
  return names;
}

/** Asks a channel's publisher about it, without subscribing or starting CUDA. */
inline ChannelInfo channel_info(const std::string& name,
                                Timeout timeout = std::chrono::seconds(10)) {
  return detail::from_c(detail::output_of<cuvis_cuda_channel_get_info>(
      detail::c_text("channel_info", name), detail::milliseconds_in(timeout)));
}

}  // namespace cuvis_cuda
