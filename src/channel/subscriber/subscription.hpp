#pragma once

#include <mutex>
#include <vector>

#include "channel/protocol/slots.hpp"
#include "channel/subscriber/copy_on_write.hpp"
#include "channel/subscriber/frame_cursor.hpp"
#include "channel/subscriber/joining.hpp"
#include "os/event_flag.hpp"

namespace cuvis_cuda::impl {

// Whether a frame can be received now, and if not, why.
enum class ReceiveStatus : uint8_t {
  kReady,
  kNoFrame,
  kIncompleteFrame,  // the publisher's GPU is still writing it
  kBusyFrames,  // the quota is full, partly with freed frames that this process's GPU still uses
  kLiveFrames,  // the caller still has handles to as many frames as the quota allows
  kEnded
};

// The eventfds behind a subscriber's pollable file descriptor.
struct Signals {
  EventFlag ready;        // raised while a frame can be received, or the channel has ended
  EventFlag wake_thread;  // wakes the subscriber's thread
};

// A subscriber's attachment to one publisher: the frames that it holds, and the connection that
// keeps them from being overwritten. Every received frame shares ownership of it, so it can outlive
// the Subscriber.
class Subscription : public std::enable_shared_from_this<Subscription>, Immovable {
 public:
  // Why the subscription has ended. A later value takes precedence over an earlier one.
  enum class End : uint8_t { kNotYet, kPublisherGone, kDropped, kLeft };

  // The result of try_take(): a frame, or the reason why there is none.
  struct Attempt {
    std::shared_ptr<Buffer> frame;
    ReceiveStatus status;
    uint64_t awaited = 0;  // the next frame to be published
  };

  Subscription(std::string name, JoinedChannel joined);

  const Socket& socket() const { return *socket_; }
  cuvis_cuda_subscriber_state_t state() const;

  // Takes the next frame without waiting. Throws if waiting would not help: the channel has ended,
  // or the caller holds its whole quota.
  Attempt try_take();
  // Both return once frame `awaited` is published, and may return earlier, so call them in a loop.
  void spin_until(uint64_t awaited) const;
  void sleep_until(uint64_t awaited, Deadline deadline);

  // Starts keeping `signals.ready` up to date. The signals must stay alive until end(End::kLeft).
  void signal_through(const Signals& signals);
  // Updates `ready`. Returns true if the next frame is still incomplete: a stream's write cannot
  // wake a sleeping thread, so the caller must poll.
  bool refresh_signal();
  void end(End reason);

  // Throws if the buffer is not a received frame.
  static cuvis_cuda_frame_info_t info_of(const Buffer& frame);
  // Returns null unless the buffer is a whole received frame. The cache stays valid as long as the
  // frame does.
  static CopyOnWriteCache* mapping_cache_of(const Buffer& frame);

 private:
  // One entry of the quota. It is kLive while the caller has the frame, and kBusy from its free
  // until the GPU's fences have passed.
  struct Hold {
    enum class State : uint8_t { kFree, kLive, kBusy } state = State::kFree;
    uint32_t slot = 0;
    uint64_t sequence = 0;
  };
  struct Loan;
  // The frame to receive next and a free hold for it, if `status` is kReady.
  struct NextFrame {
    ReceiveStatus status;
    uint64_t sequence = 0;
    size_t hold = 0;
  };

  SubscriberControlBlock& own_block() const {
    return *reinterpret_cast<SubscriberControlBlock*>(own_mapping_->data());
  }
  NextFrame find_next();
  bool has_ended() const;
  void release_if_idle(size_t hold);
  void give_back(size_t hold);
  bool watch_busy_frame(uint64_t sequence);
  ReceiveStatus update_signal();
  void update_signal_for_thread();
  [[noreturn]] void fail_for(ReceiveStatus status) const;

  const std::string name_;
  const std::unique_ptr<Socket> socket_;
  const std::unique_ptr<SharedMapping> publisher_mapping_;
  const std::unique_ptr<SharedMapping> own_mapping_;
  const std::unique_ptr<RobustFutex> liveness_;
  const ControlBlockView control_block_;
  const Slots memory_;
  std::atomic<End> end_ = End::kNotYet;
  std::atomic<uint32_t> sleepers_ = 0;
  CopyOnWriteCache mapping_cache_;

  std::mutex mutex_;
  FrameCursor cursor_;
  // Set once the channel has ended with no frame left. A frame that the GPU completes after that is
  // not received.
  bool is_drained_ = false;
  std::vector<Hold> holds_;
  const Signals* signals_ = nullptr;
  bool is_signalled_ = false;
  // The number of deferred tasks that watch busy frames, and the reference that keeps this object
  // alive for them.
  uint64_t watches_ = 0;
  std::shared_ptr<Subscription> kept_for_watches_;
};

}  // namespace cuvis_cuda::impl
