#include "live/feed.hpp"

#include <utility>

#include "base/console.hpp"
#include "base/interrupt.hpp"
#include "live/frame_notes.hpp"

namespace cli {

using cuvis_cuda::ErrorKind;

std::vector<Option> with_feed_options(std::vector<Option> options) {
  options.insert(options.end(),
                 {{"--count", "N", "End after N frames, and fail if there are fewer"},
                  {"--follow", "", "When the publisher ends, wait for its successor"},
                  {"--timeout", "SECONDS", "Fail if no frame comes for this long"}});
  return options;
}

Feed::Feed(const Arguments& arguments, const cuvis_cuda::SubscriberOptions& options)
    : name_(arguments.required("NAME")),
      options_(options),
      count_(arguments.whole_number("--count", 1)),
      timeout_(arguments.seconds("--timeout")),
      follows_(arguments.has("--follow")) {}

Buffer Feed::next() {
  Buffer frame = interrupt::caught() == 0 ? receive() : next_before_interrupt();
  if (frame) {
    ++frames_;
    last_frame_at_ = Clock::now();
  } else if (!has_ended_ && timeout_ && Clock::now() - last_frame_at_ >= *timeout_) {
    throw Failure("timeout", text("no frame came from {} for {} s", name_, timeout_->count()));
  }
  return frame;
}

// Subscribing would wait long for a stopped publisher, deaf to Ctrl-C, so it is asked first.
void Feed::subscribe() {
  bool has_publisher = true;
  try {
    cuvis_cuda::channel_info(name_, std::chrono::seconds(1));
  } catch (const cuvis_cuda::Error& error) {
    has_publisher = error.kind() != ErrorKind::kNotFound;
    if (error.kind() == ErrorKind::kTimeout && !std::exchange(has_noted_silence_, true)) {
      console::note(text("The publisher of {} does not answer; waiting for it.", name_));
    }
    if (has_publisher) throw;
  }
  subscriber_ = cuvis_cuda::Subscriber(name_, options_);
  if (!has_publisher) console::note(text("Waiting for a publisher of {}.", name_));
}

Buffer Feed::receive() {
  try {
    if (!subscriber_) subscribe();
    return subscriber_.receive(kGlance);
  } catch (const cuvis_cuda::Error& error) {
    if (error.kind() == ErrorKind::kTimeout) return {};
    if (error.kind() != ErrorKind::kClosed) throw;
    if (!follows_ && subscriber_.state() == cuvis_cuda::SubscriberState::kPublisherDied) throw;
    console::note(text("No more frames: {}.", current_failure().what()));
    subscriber_.reset();
    has_introduced_ = has_noted_silence_ = false;
    has_ended_ = !follows_;
  }
  return {};
}

// Whoever takes every frame is owed those that were waiting when the user interrupted.
Buffer Feed::next_before_interrupt() {
  Buffer frame;
  if (subscriber_ && options_.policy == cuvis_cuda::Policy::kEvery) {
    try {
      frame = subscriber_.receive(kGlance);
    } catch (const cuvis_cuda::Error& error) {
      // The same Ctrl-C may have killed the publisher.
      if (error.kind() != ErrorKind::kTimeout && error.kind() != ErrorKind::kClosed) throw;
    }
  }
  if (frame && time_published(frame_info(frame)) <= interrupt::time_caught()) return frame;
  has_ended_ = true;
  return {};
}

bool Feed::introduce(const Buffer& frame) {
  if (std::exchange(has_introduced_, true)) return false;
  console::note(text("Receiving {} ({}) from {} on {}, from frame {}.", shape_of(frame.geometry()),
                     readable_size(frame.size()), name_, device_title(frame.device()),
                     frame_info(frame).sequence));
  return true;
}

void Feed::require_count() const {
  if (!count_ || frames_ == *count_) return;
  const std::string progress = text("after {} of {}", frames_, counted(*count_, "frame"));
  if (interrupt::caught() != 0) throw Failure("cancelled", "interrupted " + progress);
  throw Failure("closed", text("{} ended {}", name_, progress));
}

}  // namespace cli
