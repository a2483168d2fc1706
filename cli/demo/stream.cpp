#include "demo/stream.hpp"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <random>
#include <thread>
#include <vector>

#include "base/child.hpp"
#include "base/interrupt.hpp"
#include "base/progress.hpp"
#include "commands/commands.hpp"
#include "cube/token.hpp"
#include "cuvis_cuda/transfer.hpp"
#include "live/frame_notes.hpp"
#include "live/meter.hpp"
#include "live/waiting.hpp"

namespace cli {
namespace {

using console::row;
using cuvis_cuda::Publisher;

constexpr const char* kSubscriber = "demo-subscriber";
constexpr uint64_t kFrames = 24;
constexpr uint64_t kKilledAfter = 8;
// So few that the stream cannot go on unless the dead subscriber's slots come back.
constexpr uint32_t kSlots = 6;
constexpr uint64_t kLargestFrame = uint64_t{64} << 20;
constexpr Seconds kPatience(60);

// A large cube gives its first lines.
Description frame_description(const Buffer& cube) {
  Description frame = cube.description();
  uint64_t& height = frame.geometry.height;
  height = std::clamp<uint64_t>(kLargestFrame / (cube.size() / height), 1, height);
  return frame;
}

// Each frame is the cube's bytes, rotated by this many, so that no frame can pass for another.
uint64_t rotation_of(uint64_t sequence, uint64_t size) { return size * sequence / (kFrames + 1); }

void fill(const Buffer& slot, const Buffer& cube, uint64_t sequence) {
  const uint64_t size = slot.size();
  const uint64_t rotation = rotation_of(sequence, size);
  cuvis_cuda::copy(slot, 0, cube, rotation, size - rotation);
  cuvis_cuda::copy(slot, size - rotation, cube, 0, rotation);
}

bool is_rotation(const Buffer& frame, const std::vector<std::byte>& cube, uint64_t rotation) {
  bool is_equal = true;
  read_in_pieces(frame, [&](std::span<const std::byte> piece) {
    const size_t before_end = std::min(piece.size(), cube.size() - rotation);
    is_equal = is_equal && std::memcmp(piece.data(), &cube[rotation], before_end) == 0 &&
               std::memcmp(piece.data() + before_end, cube.data(), piece.size() - before_end) == 0;
    rotation = (rotation + piece.size()) % cube.size();
  });
  return is_equal;
}

// Answers each frame with its latency in nanoseconds, and the channel's end with their number.
void receive_and_check(const Arguments& /*arguments*/) {
  parent::serve([] {
    const Payload payload = payload_of(parent::receive());
    const Buffer cube =
        cuvis_cuda::open_payload(payload.data(), payload.size(), {.read_only = true});
    std::vector<std::byte> original(std::stoull(parent::receive()));
    cuvis_cuda::download(cube, original.data(), original.size());
    const cuvis_cuda::Subscriber subscriber(parent::receive(),
                                            {.policy = cuvis_cuda::Policy::kEvery});
    parent::send("attached");

    uint64_t frames = 0;
    // A frame is held until the next is here, so a kill finds one in hand.
    for (Buffer frame = subscriber.next(); frame; frame = subscriber.next()) {
      const auto received = Clock::now();
      const auto info = frame_info(frame);
      if (info.sequence != ++frames) {
        throw Failure("mismatch",
                      text("a subscriber got frame {} instead of frame {}", info.sequence, frames));
      }
      if (!is_rotation(frame, original, rotation_of(frames, original.size()))) {
        throw Failure(
            "mismatch",
            text("a subscriber reads other bytes in frame {} than were published", frames));
      }
      parent::send(text("{}", (received - time_published(info)).count()));
    }
    parent::send(text("{}", frames));
  });
}

// The milliseconds until the publisher has noticed.
double kill_subscriber(const Child& victim, const Publisher& publisher) {
  const auto start = Clock::now();
  kill(victim.pid(), SIGKILL);
  while (publisher.info().subscribers > 1) {
    interrupt::throw_if_caught();
    if (Clock::now() - start > kPatience) {
      throw Failure("timeout", "the publisher does not notice that a subscriber was killed");
    }
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  return Seconds(Clock::now() - start).count() * 1000;
}

}  // namespace

StreamReport stream_to_two_subscribers(const Buffer& cube, const std::string& token) {
  ProgressBar bar("Streaming");
  Child survivor("first subscribing", {kSubscriber});
  Child victim("second subscribing", {kSubscriber});
  const std::string name = text("demo-{:08x}", std::random_device()());
  const Description image = frame_description(cube);
  const uint64_t size = cube.size() / cube.geometry().height * image.geometry.height;
  Publisher publisher(name, cube.device(), image,
                      {.slots = kSlots, .backend = cube.info().backend});
  std::vector subscribers{&survivor, &victim};
  for (const Child* child : subscribers) {
    for (const std::string& message : {token, text("{}", size), name}) child->send(message);
  }
  for (Child* child : subscribers) child->receive(kPatience);

  Meter meter;
  double noticed_ms = 0;
  for (uint64_t sequence = 1; sequence <= kFrames; ++sequence) {
    bar.update(sequence - 1, kFrames);
    Buffer slot;
    wait_for("a free slot", kPatience, [&] { slot = publisher.acquire(kGlance); });
    fill(slot, cube, sequence);
    publisher.publish(slot, {.complete = true});
    // Waiting for the checks keeps the time that they take out of the next frame's latency.
    for (Child* child : subscribers) {
      meter.add({.latency = Clock::duration(std::stoll(child->receive(kPatience)))});
    }
    if (sequence != kKilledAfter) continue;
    noticed_ms = kill_subscriber(victim, publisher);
    subscribers.pop_back();
  }
  publisher.reset();
  const uint64_t received = std::stoull(survivor.receive(kPatience));
  if (received != kFrames) {
    throw Failure("mismatch", text("a subscriber got {} frames of {}", received, kFrames));
  }

  return {
      {row("stream", text("{} frames of {} to two subscribers, {}", kFrames, readable_size(size),
                          meter.latency())),
       row("subscriber", text("process {:<7} killed with frame {} in hand, and dropped {:.1f} ms "
                              "later",
                              victim.pid(), kKilledAfter, noticed_ms)),
       row("subscriber", text("process {:<7} got all {} frames in order, with every byte right",
                              survivor.pid(), received))},
      Json::object({{"frames", kFrames},
                    {"bytes", size},
                    {"median_latency_us", meter.median_microseconds()},
                    {"survivor", Json::object({{"pid", survivor.pid()}, {"frames", received}})},
                    {"killed", Json::object({{"pid", victim.pid()},
                                             {"frames", meter.frames() - received},
                                             {"dropped_after_ms", noticed_ms}})}})};
}

Command demo_subscriber_command() { return {.name = kSubscriber, .run = receive_and_check}; }

}  // namespace cli
