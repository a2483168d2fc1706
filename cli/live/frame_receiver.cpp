#include "live/frame_receiver.hpp"

#include <utility>

#include "common/console.hpp"
#include "common/interrupt.hpp"
#include "cube/description.hpp"

namespace cli {

using cuvis_cuda::ErrorKind;

Buffer FrameReceiver::next() {
  has_ended_ = interrupt::caught() != 0;
  Buffer frame = has_ended_ ? Buffer() : receive();
  if (frame) {
    last_frame_at_ = Clock::now();
  } else if (!has_ended_) {
    arguments_.require_patience(last_frame_at_);
  }
  return frame;
}

bool FrameReceiver::subscribe() {
  // As often as the library's own subscribers look for their publisher.
  constexpr std::chrono::milliseconds kRetryInterval(20);
  if (const auto channel = probe_.ask()) {
    subscriber_ = cuvis_cuda::Subscriber(arguments_.name, options_for_(*channel));
    return true;
  }
  probe_.explain();
  interrupt::sleep_until(Clock::now() + kRetryInterval);
  return false;
}

Buffer FrameReceiver::receive() {
  try {
    if (subscriber_ || subscribe()) return subscriber_.receive(kPollInterval);
  } catch (const cuvis_cuda::Error& error) {
    if (error.kind() == ErrorKind::kTimeout) return {};
    if (error.kind() != ErrorKind::kClosed) throw;
    if (!arguments_.follow && subscriber_.state() == cuvis_cuda::SubscriberState::kPublisherDied)
      throw;
    console::note(format_text("No more frames: {}.", current_failure().what()));
    subscriber_.reset();
    probe_ = PublisherProbe(arguments_.name);
    has_announced_ = false;
    has_ended_ = !arguments_.follow;
  }
  return {};
}

bool FrameReceiver::announce_if_first(const Buffer& frame) {
  if (std::exchange(has_announced_, true)) return false;
  const auto info = frame_info(frame);
  console::note(format_text("Receiving {} ({}) from {} on {}, from {} {}.",
                            format_shape(frame.geometry()), format_size(frame.size()),
                            arguments_.name, describe_device(frame.device()),
                            unit_name(info.is_window), info.sequence));
  return true;
}

}  // namespace cli
