#include "commands/commands.hpp"
#include "common/interrupt.hpp"
#include "common/json.hpp"
#include "live/frame_scheduler.hpp"
#include "live/playlist.hpp"
#include "live/waiting.hpp"

namespace cli {
namespace {

using cuvis_cuda::Publisher;

// A count of the published frames, with the times of the first and the last.
struct PublishedFrames {
  uint64_t frames = 0;
  Clock::time_point first;
  Clock::time_point last;

  void add() {
    last = Clock::now();
    if (frames++ == 0) first = last;
  }
  Seconds duration() const { return last - first; }
  std::optional<double> rate() const {
    if (frames < 2) return std::nullopt;
    return static_cast<double>(frames - 1) / duration().count();
  }
  std::string summary() const {
    const auto fps = rate();
    return format_count(frames, "frame") +
           (fps ? format_text(" in {:.2f} s, {:.1f} fps", duration().count(), *fps) : "");
  }
};

// Subscribers that were started first look for the channel every 20 ms, and may then have to start
// CUDA. The wait has a deadline, because such a subscriber may be stopped halfway.
void let_early_subscribers_attach(const Publisher& publisher) {
  interrupt::sleep_until(Clock::now() + std::chrono::milliseconds(100));
  const auto deadline = Clock::now() + std::chrono::seconds(10);
  while (!finishes_in_time([&] { publisher.wait_for_subscribers(0, kPollInterval); }) &&
         Clock::now() < deadline) {
    interrupt::throw_if_caught();
  }
}

// Publishes `count` frames, or without a count until interrupted. Each frame is written to its slot
// before it is due, so that loading and copying do not disturb the rate.
void play(Playlist& playlist, const Publisher& publisher, const PublishArguments& arguments,
          std::optional<uint64_t> count, PublishedFrames& sent) {
  if (arguments.subscribers == 0) {
    let_early_subscribers_attach(publisher);
  } else {
    wait_for(format_count(arguments.subscribers, "subscriber"), arguments.timeout,
             [&] { publisher.wait_for_subscribers(arguments.subscribers, kPollInterval); });
  }
  FrameScheduler scheduler(arguments.period);
  auto next_status = Clock::now();
  while (sent.frames != count) {
    Buffer slot;
    wait_for("a subscriber that takes every frame and is behind", arguments.timeout,
             [&] { slot = publisher.acquire(kPollInterval); });
    const RecordedMetadata recorded = playlist.put(sent.frames % playlist.length(), slot);
    interrupt::sleep_until(scheduler.next_due(Clock::now()));
    interrupt::throw_if_caught();
    publisher.publish(
        slot,
        {.complete = true, .timestamp_ns = recorded.timestamp_ns, .user_data = recorded.user_data});
    sent.add();
    if (sent.last < next_status) continue;
    next_status = sent.last + kPollInterval;
    console::show_status(format_text("{}, {}", sent.summary(),
                                     format_count(publisher.info().subscribers, "subscriber")));
  }
}

}  // namespace

void run_publish(const PublishArguments& arguments) {
  const std::string& name = arguments.name;
  std::optional<uint64_t> count = arguments.count;
  if (!count && !arguments.loop) count = arguments.files.size();
  const ConversionArguments conversion = checked(arguments.conversion);
  const DeviceAndBackend location = choose_device(arguments);
  Playlist playlist(arguments.files, conversion, location.device, arguments.cache_megabytes);
  Publisher publisher(name, location.device, playlist.description(),
                      {.slots = arguments.slots, .backend = location.backend});
  const cuvis_cuda::ChannelInfo channel = publisher.info();
  const std::string backend = backend_name(channel.backend);
  console::note(format_text("Publishing {} ({}) as {}, in {} slots on {}, backend {}.",
                            format_shape(channel.geometry), format_size(playlist.frame_size()),
                            name, channel.slots, describe_device(location.device), backend));

  PublishedFrames sent;
  try {
    play(playlist, publisher, arguments, count, sent);
  } catch (const std::exception&) {
    const Failure failure = current_failure();
    if (failure.kind() != "cancelled" || count) {
      throw Failure(failure.kind(), format_text("{} (after {})", failure.what(),
                                                format_count(sent.frames, "frame")));
    }
  }
  if (count && arguments.subscribers == 0 && publisher.info().subscribers == 0) {
    console::note("The channel ends with no subscriber; --wait 1 waits for one, --loop goes on.");
  }
  publisher.reset();
  console::report({{"name", name},
                   {"device", device_json(location.device)},
                   {"backend", backend},
                   {"slots", channel.slots},
                   {"bytes", playlist.frame_size()},
                   {"frames", sent.frames},
                   {"fps", sent.rate()},
                   {"image", image_json(playlist.description())}},
                  {row("published", sent.summary())});
}

}  // namespace cli
