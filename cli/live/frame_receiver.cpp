#include "live/frame_receiver.hpp"

#include <utility>

#include "common/console.hpp"
#include "common/interrupt.hpp"
#include "live/frame_keys.hpp"

namespace cli {

using cuvis_cuda::ErrorKind;

Buffer FrameReceiver::next() {
  const auto& timeout = arguments_.timeout;
  Buffer frame = interrupt::caught() == 0 ? receive() : next_before_interrupt();
  if (frame) {
    ++frames_;
    last_frame_at_ = Clock::now();
  } else if (!has_ended_ && timeout && Clock::now() - last_frame_at_ >= *timeout) {
    throw Failure("timeout",
                  format_text("no frame came from {} for {} s", arguments_.name, timeout->count()));
  }
  return frame;
}

// Asks for the channel's info first, with a short timeout. Subscribing to a stopped publisher would
// block for long, and Ctrl-C could not interrupt it.
void FrameReceiver::subscribe() {
  bool has_publisher = true;
  try {
    cuvis_cuda::channel_info(arguments_.name, std::chrono::seconds(1));
  } catch (const cuvis_cuda::Error& error) {
    has_publisher = error.kind() != ErrorKind::kNotFound;
    if (error.kind() == ErrorKind::kTimeout && !std::exchange(has_noted_no_answer_, true)) {
      console::note(
          format_text("The publisher of {} does not answer; waiting for it.", arguments_.name));
    }
    if (has_publisher) throw;
  }
  subscriber_ = cuvis_cuda::Subscriber(arguments_.name, options_);
  if (!has_publisher) console::note(format_text("Waiting for a publisher of {}.", arguments_.name));
}

Buffer FrameReceiver::receive() {
  try {
    if (!subscriber_) subscribe();
    return subscriber_.receive(kPollInterval);
  } catch (const cuvis_cuda::Error& error) {
    if (error.kind() == ErrorKind::kTimeout) return {};
    if (error.kind() != ErrorKind::kClosed) throw;
    if (!arguments_.follow && subscriber_.state() == cuvis_cuda::SubscriberState::kPublisherDied)
      throw;
    console::note(format_text("No more frames: {}.", current_failure().what()));
    subscriber_.reset();
    has_announced_ = has_noted_no_answer_ = false;
    has_ended_ = !arguments_.follow;
  }
  return {};
}

// After an interrupt, a subscriber that takes every frame still gets those published before it.
Buffer FrameReceiver::next_before_interrupt() {
  Buffer frame;
  if (subscriber_ && options_.policy == cuvis_cuda::Policy::kEvery) {
    try {
      frame = subscriber_.receive(kPollInterval);
    } catch (const cuvis_cuda::Error& error) {
      // The same Ctrl-C may have killed the publisher.
      if (error.kind() != ErrorKind::kTimeout && error.kind() != ErrorKind::kClosed) throw;
    }
  }
  if (frame && time_published(frame_info(frame)) <= interrupt::time_caught()) return frame;
  has_ended_ = true;
  return {};
}

bool FrameReceiver::announce_if_first(const Buffer& frame) {
  if (std::exchange(has_announced_, true)) return false;
  console::note(format_text("Receiving {} ({}) from {} on {}, from frame {}.",
                            format_shape(frame.geometry()), format_size(frame.size()),
                            arguments_.name, describe_device(frame.device()),
                            frame_info(frame).sequence));
  return true;
}

void FrameReceiver::require_count() const {
  if (!arguments_.count || frames_ == *arguments_.count) return;
  const std::string progress =
      format_text("after {} of {}", frames_, format_count(*arguments_.count, "frame"));
  if (interrupt::caught() != 0) throw Failure("cancelled", "interrupted " + progress);
  throw Failure("closed", format_text("{} ended {}", arguments_.name, progress));
}

}  // namespace cli
