#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "cube/contents.hpp"
#include "cuvis_cuda/channel.hpp"
#include "live/waiting.hpp"

namespace cli {

// The arguments that `watch` and `record` share.
struct ReceiverArguments {
  std::string name;
  std::optional<uint64_t> count;
  bool follow = false;
  std::optional<Seconds> timeout;
};

// A subscriber to a channel that obeys --count, --follow, --timeout and Ctrl-C. It prints a note
// when the publisher is missing, does not answer or ends.
class FrameReceiver {
 public:
  // Subscribes at the first next().
  FrameReceiver(ReceiverArguments arguments, const cuvis_cuda::SubscriberOptions& options)
      : arguments_(std::move(arguments)), options_(options) {}

  bool has_ended() const { return has_ended_ || frames_ == arguments_.count; }
  // Returns an empty buffer if no frame arrives within kPollInterval.
  Buffer next();
  // If this is a publisher's first frame, prints where it comes from and returns true.
  bool announce_if_first(const Buffer& frame);
  // Throws if fewer frames arrived than --count asks for.
  void require_count() const;

 private:
  void subscribe();
  Buffer receive();
  Buffer next_before_interrupt();

  ReceiverArguments arguments_;
  cuvis_cuda::SubscriberOptions options_;

  cuvis_cuda::Subscriber subscriber_;
  uint64_t frames_ = 0;
  Clock::time_point last_frame_at_ = Clock::now();
  bool has_announced_ = false;
  bool has_noted_no_answer_ = false;
  bool has_ended_ = false;
};

}  // namespace cli
