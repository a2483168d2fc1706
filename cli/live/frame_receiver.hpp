#pragma once

#include <functional>
#include <utility>

#include "cube/contents.hpp"
#include "live/receiver_arguments.hpp"
#include "live/waiting.hpp"

namespace cli {

// The subscriber of `watch`, which obeys --follow, --timeout and Ctrl-C. It subscribes anew for
// each publisher, since its options depend on the kind of channel.
class FrameReceiver {
 public:
  using OptionsFor = std::function<cuvis_cuda::SubscriberOptions(const cuvis_cuda::ChannelInfo&)>;

  // Subscribes at the first next().
  FrameReceiver(ReceiverArguments arguments, OptionsFor options_for)
      : arguments_(std::move(arguments)), options_for_(std::move(options_for)) {}

  bool has_ended() const { return has_ended_; }
  // Returns an empty buffer if no frame arrives within kPollInterval.
  Buffer next();
  // If this is a publisher's first frame, prints where it comes from and returns true.
  bool announce_if_first(const Buffer& frame);

 private:
  bool subscribe();
  Buffer receive();

  ReceiverArguments arguments_;
  OptionsFor options_for_;

  PublisherProbe probe_{arguments_.name};
  cuvis_cuda::Subscriber subscriber_;
  Clock::time_point last_frame_at_ = Clock::now();
  bool has_announced_ = false;
  bool has_ended_ = false;
};

}  // namespace cli
