#include "demo/stream.hpp"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <random>
#include <thread>
#include <vector>

#include "commands/commands.hpp"
#include "common/child_process.hpp"
#include "common/interrupt.hpp"
#include "common/progress.hpp"
#include "cube/description.hpp"
#include "cube/token.hpp"
#include "cuvis_cuda/transfer.hpp"
#include "live/frame_statistics.hpp"
#include "live/waiting.hpp"

namespace cli {
namespace {

using cuvis_cuda::Publisher;

constexpr uint64_t kFrames = 24;
constexpr uint64_t kKilledAfter = 8;
// So few that the stream stalls unless the publisher reclaims the killed subscriber's slots.
constexpr uint32_t kSlots = 6;
constexpr uint64_t kMaxFrameSize = uint64_t{64} << 20;
constexpr Seconds kAnswerTimeout(60);

// A frame is the whole cube, or the first lines of a large one.
Description frame_description(const Buffer& cube) {
  Description frame = cube.description();
  uint64_t& height = frame.geometry.height;
  height = std::clamp<uint64_t>(kMaxFrameSize / (cube.size() / height), 1, height);
  return frame;
}

// Each frame is the cube rotated by this many bytes, so that a wrong frame fails the check.
uint64_t rotation_of(uint64_t sequence, uint64_t size) { return size * sequence / (kFrames + 1); }

void fill(const Buffer& slot, const Buffer& cube, uint64_t sequence) {
  const uint64_t size = slot.size();
  const uint64_t rotation = rotation_of(sequence, size);
  cuvis_cuda::copy(slot, 0, cube, rotation, size - rotation);
  cuvis_cuda::copy(slot, size - rotation, cube, 0, rotation);
}

bool is_rotation(const Buffer& frame, const std::vector<std::byte>& cube, uint64_t rotation) {
  // Kept between frames, since new pages would take longer than the download.
  static std::vector<std::byte> bytes;
  bytes.resize(cube.size());
  cuvis_cuda::download(frame, bytes.data(), bytes.size());
  const size_t before_end = cube.size() - rotation;
  return std::memcmp(bytes.data(), cube.data() + rotation, before_end) == 0 &&
         std::memcmp(bytes.data() + before_end, cube.data(), rotation) == 0;
}

// Returns how many milliseconds the publisher took to notice.
double kill_subscriber(const ChildProcess& victim, const Publisher& publisher) {
  const auto start = Clock::now();
  kill(victim.pid(), SIGKILL);
  while (publisher.info().subscribers > 1) {
    interrupt::throw_if_caught();
    if (Clock::now() - start > kAnswerTimeout) {
      throw Failure("timeout", "the publisher does not notice that a subscriber was killed");
    }
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  return Seconds(Clock::now() - start).count() * 1000;
}

}  // namespace

StreamReport stream_to_two_subscribers(const Buffer& cube, const std::string& token) {
  ProgressBar bar("Streaming");
  ChildProcess survivor("first subscribing", {kDemoSubscriber});
  ChildProcess victim("second subscribing", {kDemoSubscriber});
  const std::string name = format_text("demo-{:08x}", std::random_device()());
  const Description image = frame_description(cube);
  const uint64_t size = cube.size() / cube.geometry().height * image.geometry.height;
  Publisher publisher(name, cube.device(), image,
                      {.slots = kSlots, .backend = cube.info().backend});
  std::vector subscribers{&survivor, &victim};
  for (const ChildProcess* child : subscribers) {
    for (const std::string& message : {token, format_text("{}", size), name}) child->send(message);
  }
  for (ChildProcess* child : subscribers) child->receive(kAnswerTimeout);

  FrameStatistics statistics;
  double noticed_ms = 0;
  for (uint64_t sequence = 1; sequence <= kFrames; ++sequence) {
    bar.update(sequence - 1, kFrames);
    Buffer slot;
    wait_for("a free slot", kAnswerTimeout, [&] { slot = publisher.acquire(kPollInterval); });
    fill(slot, cube, sequence);
    publisher.publish(slot, {.complete = true});
    // Waits for the subscribers' checks, whose time would otherwise add to the next frame's
    // latency.
    for (ChildProcess* child : subscribers) {
      statistics.add({.latency = Clock::duration(std::stoll(child->receive(kAnswerTimeout)))});
    }
    if (sequence != kKilledAfter) continue;
    noticed_ms = kill_subscriber(victim, publisher);
    subscribers.pop_back();
  }
  publisher.reset();
  const uint64_t received = std::stoull(survivor.receive(kAnswerTimeout));
  if (received != kFrames) {
    throw Failure("mismatch", format_text("a subscriber got {} frames of {}", received, kFrames));
  }

  return {{row("stream", format_text("{} frames of {} to two subscribers, {}", kFrames,
                                     format_size(size), statistics.latency())),
           row("subscriber",
               format_text("process {:<7} killed with frame {} in hand, and dropped {:.1f} ms "
                           "later",
                           victim.pid(), kKilledAfter, noticed_ms)),
           row("subscriber",
               format_text("process {:<7} got all {} frames in order, with every byte right",
                           survivor.pid(), received))},
          {{"frames", kFrames},
           {"bytes", size},
           {"median_latency_us", statistics.median_microseconds()},
           {"survivor", {{"pid", survivor.pid()}, {"frames", received}}},
           {"killed",
            {{"pid", victim.pid()},
             {"frames", statistics.frames() - received},
             {"dropped_after_ms", noticed_ms}}}}};
}

// Sends the parent each frame's latency in nanoseconds, and at the end the number of frames.
void run_demo_subscriber() {
  parent::serve([] {
    const Buffer cube = open_token(parent::receive());
    std::vector<std::byte> original(std::stoull(parent::receive()));
    cuvis_cuda::download(cube, original.data(), original.size());
    const cuvis_cuda::Subscriber subscriber(parent::receive(),
                                            {.policy = cuvis_cuda::Policy::kEvery});
    parent::send("attached");

    uint64_t frames = 0;
    // Each frame is held until the next arrives, so the killed subscriber always holds one.
    for (Buffer frame = subscriber.next(); frame; frame = subscriber.next()) {
      const auto received = Clock::now();
      const auto info = frame_info(frame);
      if (info.sequence != ++frames) {
        throw Failure("mismatch", format_text("a subscriber got frame {} instead of frame {}",
                                              info.sequence, frames));
      }
      if (!is_rotation(frame, original, rotation_of(frames, original.size()))) {
        throw Failure(
            "mismatch",
            format_text("a subscriber reads other bytes in frame {} than were published", frames));
      }
      parent::send(format_text("{}", (received - time_published(info)).count()));
    }
    parent::send(format_text("{}", frames));
  });
}

}  // namespace cli
