#pragma once

#include <memory>
#include <span>

#include "channel/protocol/waiting.hpp"
#include "channel/publisher/channel_state.hpp"

namespace cuvis_cuda::impl {

// The interface for putting pixels into a channel, as frames or as lines. Its caller has checked
// the options' flags and user data.
class Sender : Immovable {
 public:
  using Options = cuvis_cuda_publish_options_t;

  virtual ~Sender() = default;

  virtual std::shared_ptr<ChannelState> state() const = 0;
  virtual std::shared_ptr<Buffer> acquire(Deadline deadline) = 0;
  virtual void publish(const Buffer& slot, const Options& options) = 0;
  virtual void publish_from(const void* source, uint64_t size, Deadline deadline,
                            const Options& options) = 0;
  // The images are those of the channel's format, in its order.
  virtual void publish_images(std::span<const KeyedImage> images, Deadline deadline,
                              const Options& options) = 0;
  // Whether its work in the background has failed, so that no further frame will complete.
  virtual bool has_failed() const { return false; }
  // Ends its own threads and fences its own memory, once publishing has stopped.
  virtual void close() {}
};

// Polls until `attempt` returns true, and returns false if the deadline comes first. A subscriber
// does not wake the publisher when it frees a frame. A publisher that has to wait has frames queued
// for its subscribers, so noticing a free slot late does not stall them.
template <class Attempt>
bool poll_for_room(ChannelState& channel, Deadline deadline, Attempt attempt) {
  constexpr unsigned kPollsPerContextCheck = 1024;
  Backoff backoff;
  for (unsigned polls = 1; !attempt(); ++polls) {
    if (!backoff.pause(deadline)) return false;
    // After a kernel fault, no frame ever completes. Any driver call reports the fault, so make one
    // now and then.
    if (polls % kPollsPerContextCheck == 0 && channel.has_incomplete_frames())
      channel.device().free_memory();
  }
  return true;
}

}  // namespace cuvis_cuda::impl
