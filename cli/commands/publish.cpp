#include <cstdlib>
#include <optional>

#include "base/console.hpp"
#include "base/interrupt.hpp"
#include "commands/commands.hpp"
#include "live/pace.hpp"
#include "live/playlist.hpp"
#include "live/waiting.hpp"

namespace cli {
namespace {

using console::row;
using cuvis_cuda::Publisher;

constexpr uint64_t kMegabyte = 1'000'000;

Seconds named_period(const Arguments& arguments) {
  const std::string given = arguments.optional("--fps").value_or("10");
  if (given == "max") return Seconds(0);
  char* end = nullptr;
  const double rate = std::strtod(given.c_str(), &end);
  if (*end == '\0' && rate >= 0.001) return Seconds(1 / rate);
  throw Failure("usage", text("--fps takes a number from 0.001, or max, not {}", given));
}

struct Plan {
  explicit Plan(const Arguments& arguments)
      : period(named_period(arguments)),
        frames(arguments.whole_number("--count", 1)),
        subscribers(static_cast<uint32_t>(
            arguments.whole_number("--wait", 0, CUVIS_CUDA_CHANNEL_MAX_SUBSCRIBERS).value_or(0))),
        slots(static_cast<uint32_t>(
            arguments.whole_number("--slots", 4, CUVIS_CUDA_CHANNEL_MAX_SLOTS).value_or(0))),
        cache_bytes(arguments.whole_number("--cache", 0, UINT32_MAX)),
        timeout(arguments.seconds("--timeout")) {
    if (!frames && !arguments.has("--loop")) frames = arguments.list("FILE").size();
    if (cache_bytes) *cache_bytes *= kMegabyte;
  }

  Seconds period;
  // Without a number it goes on until it is interrupted.
  std::optional<uint64_t> frames;
  uint32_t subscribers;
  uint32_t slots;
  std::optional<uint64_t> cache_bytes;
  std::optional<Seconds> timeout;
};

struct Sent {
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
    return counted(frames, "frame") +
           (fps ? text(" in {:.2f} s, {:.1f} fps", duration().count(), *fps) : "");
  }
};

// Subscribers that were started first look for the channel every 20 ms, and may then have to start
// CUDA. One that is stopped on the way must not hold the channel up for good.
void let_early_subscribers_attach(const Publisher& publisher) {
  interrupt::sleep_until(Clock::now() + std::chrono::milliseconds(100));
  const auto deadline = Clock::now() + std::chrono::seconds(10);
  while (!in_time([&] { publisher.wait_for_subscribers(0, kGlance); }) && Clock::now() < deadline) {
    interrupt::throw_if_caught();
  }
}

// Each frame lies in its slot before it is due, so neither loading nor copying shows in the rate.
void play(Playlist& playlist, const Publisher& publisher, const Plan& plan, Sent& sent) {
  if (plan.subscribers == 0) {
    let_early_subscribers_attach(publisher);
  } else {
    wait_for(counted(plan.subscribers, "subscriber"), plan.timeout,
             [&] { publisher.wait_for_subscribers(plan.subscribers, kGlance); });
  }
  Pace pace(plan.period);
  auto next_status = Clock::now();
  while (sent.frames != plan.frames) {
    const Playlist::Entry entry = playlist.at(sent.frames % playlist.length());
    const Stamp& stamp = entry.stamp;
    Buffer slot;
    wait_for("a subscriber that takes every frame and is behind", plan.timeout,
             [&] { slot = publisher.acquire(kGlance); });
    playlist.put(entry, slot);
    interrupt::sleep_until(pace.next(Clock::now()));
    interrupt::throw_if_caught();
    publisher.publish(
        slot, {.complete = true, .timestamp_ns = stamp.timestamp_ns, .user_data = stamp.user_data});
    sent.add();
    if (sent.last < next_status) continue;
    next_status = sent.last + kGlance;
    console::show_status(
        text("{}, {}", sent.summary(), counted(publisher.info().subscribers, "subscriber")));
  }
}

void publish(const Arguments& arguments) {
  const std::string& name = arguments.required("NAME");
  const Plan plan(arguments);
  const Request request(arguments);
  const Placement placement = choose_placement(arguments);
  Playlist playlist(arguments.list("FILE"), request, placement.device, plan.cache_bytes);
  Publisher publisher(name, placement.device, playlist.description(),
                      {.slots = plan.slots, .backend = placement.backend});
  const cuvis_cuda::ChannelInfo channel = publisher.info();
  const std::string backend = backend_word(channel.backend);
  console::note(text("Publishing {} ({}) as {}, in {} slots on {}, backend {}.",
                     shape_of(channel.geometry), readable_size(playlist.frame_size()), name,
                     channel.slots, device_title(placement.device), backend));

  Sent sent;
  try {
    play(playlist, publisher, plan, sent);
  } catch (const std::exception&) {
    const Failure failure = current_failure();
    if (failure.kind() != "cancelled" || plan.frames) {
      throw Failure(failure.kind(),
                    text("{} (after {})", failure.what(), counted(sent.frames, "frame")));
    }
  }
  if (plan.frames && plan.subscribers == 0 && publisher.info().subscribers == 0) {
    console::note("The channel ends with no subscriber; --wait 1 waits for one, --loop goes on.");
  }
  publisher.reset();
  console::report(Json::object({{"name", name},
                                {"device", device_json(placement.device)},
                                {"backend", backend},
                                {"slots", channel.slots},
                                {"bytes", playlist.frame_size()},
                                {"frames", sent.frames},
                                {"fps", sent.rate()},
                                {"image", json_about(playlist.description())}}),
                  {row("published", sent.summary())});
}

}  // namespace

Command publish_command() {
  return {.name = "publish",
          .summary = "Stream ENVI cubes through a channel, as a camera would",
          .options = with_conversion_options(
              {{"NAME", "", "The channel's name: letters, digits, _, . and -", true},
               {.name = "FILE",
                .help = "ENVI files of one shape, with the same wavelengths",
                .required = true,
                .is_list = true},
               {"--fps", "RATE|max", "Frames a second; by default 10"},
               {"--loop", "", "Go round the files until interrupted"},
               {"--count", "N", "Go round the files until N frames are published"},
               {"--wait", "N", "Start once N subscribers are attached"},
               {"--timeout", "SECONDS", "Fail if subscribers keep it waiting for this long"},
               {"--slots", "N", "Frames that the channel has memory for; by default 10"},
               {"--cache", "MB", "Files that stay on the device; by default up to 1000 MB"},
               device_option(),
               backend_option()}),
          .examples = R"(Examples:
  cuvis-cuda publish cam scan.hdr --loop
  cuvis-cuda publish cam run/*.hdr --fps 30 --wait 1
  cuvis-cuda publish cam run/*.hdr --white white.hdr --format float16 --layout bsq
  cuvis-cuda publish cam scan.hdr --fps max --count 1000 --json)",
          .run = publish};
}

}  // namespace cli
