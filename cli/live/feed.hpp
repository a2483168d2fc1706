#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "command.hpp"
#include "cube/contents.hpp"
#include "cuvis_cuda/channel.hpp"
#include "live/waiting.hpp"

namespace cli {

// The given options, and then --count, --follow and --timeout.
std::vector<Option> with_feed_options(std::vector<Option> options);

// The frames of the channel NAME, for as long as those options ask. It tells the user what becomes
// of the publisher.
class Feed {
 public:
  // Subscribes at the first next().
  Feed(const Arguments& arguments, const cuvis_cuda::SubscriberOptions& options);

  const std::string& name() const { return name_; }
  bool has_ended() const { return has_ended_ || frames_ == count_; }
  // Empty if there is none within kGlance.
  Buffer next();
  // If this is a publisher's first frame, says where it comes from and returns true.
  bool introduce(const Buffer& frame);
  // Throws if it ended short of --count.
  void require_count() const;

 private:
  void subscribe();
  Buffer receive();
  Buffer next_before_interrupt();

  std::string name_;
  cuvis_cuda::SubscriberOptions options_;
  std::optional<uint64_t> count_;
  std::optional<Seconds> timeout_;
  bool follows_;

  cuvis_cuda::Subscriber subscriber_;
  uint64_t frames_ = 0;
  Clock::time_point last_frame_at_ = Clock::now();
  bool has_introduced_ = false;
  bool has_noted_silence_ = false;
  bool has_ended_ = false;
};

}  // namespace cli
