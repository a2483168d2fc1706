#pragma once

#include <mutex>
#include <vector>

#include "channel/subscriber/frame_reader.hpp"
#include "channel/subscriber/joining.hpp"
#include "os/event_flag.hpp"

namespace cuvis_cuda::impl {

// Whether a frame can be received now, and if not, why.
enum class ReceiveStatus : uint8_t {
  kReady,
  kNoFrame,
  kIncompleteFrame,  // the publisher's GPU is still writing it
  kOvertaken,        // the publisher has overwritten each frame just as it was being taken
  kBusyFrames,  // freed frames that a GPU still uses fill the slots that this subscriber may hold
  kLiveFrames,  // the caller still has handles to as many frames as the quota allows
  kEnded
};

// The eventfds behind a subscriber's pollable file descriptor.
struct Signals {
  EventFlag ready;        // raised while a frame can be received, or the channel has ended
  EventFlag wake_thread;  // wakes the subscriber's thread
};

// The subscriber's options that its publisher need not know.
struct ReceiveOptions {
  bool takes_partial = false;
  bool follows = false;
  std::optional<CUstream> stream;
  uint32_t restarts = 0;  // the publishers that came before this one
};

// A subscriber's attachment to one publisher: the frames that it holds, and the connection that
// keeps them from being overwritten. Every received frame shares ownership of it, so it can outlive
// the Subscriber.
class Subscription : public std::enable_shared_from_this<Subscription>, Immovable {
 public:
  // Why the subscription has ended. A later value takes precedence over an earlier one.
  enum class End : uint8_t { kNotYet, kPublisherGone, kDropped, kLeft };

  // The objects of the next frame, which are made before it comes so that it is received sooner.
  struct Blank {
    Hold* hold = nullptr;  // null if the subscriber has as many holds as it can
    std::shared_ptr<Buffer> frame;
  };
  // The result of try_take(): kReady, or the reason why there is no frame.
  struct Attempt {
    ReceiveStatus status;
    uint64_t newest = 0;  // the newest published index that was seen
  };
  // What a received frame belongs to. Both stay valid as long as the frame does.
  struct Received {
    FrameReader& reader;
    const Hold& hold;
  };

  Subscription(std::string name, JoinedChannel joined, const ReceiveOptions& options);

  const Socket& socket() const { return *socket_; }
  End end() const { return end_; }
  cuvis_cuda_subscriber_state_t state() const;
  FrameCounts counts();
  // Whether the publisher has ended, and no frame of it is left to receive.
  bool is_drained();
  // Whether a frame has been published that can be received now or soon.
  bool has_frame_due();
  // See Cursor::unreported().
  uint64_t unreported_misses();
  void add_unreported_misses(uint64_t frames);

  Blank make_blank();
  // Takes the next frame into the blank, without waiting for it. Throws if the caller holds its
  // whole quota.
  Attempt try_take(Blank& blank);
  // Says why the status is kEnded.
  [[noreturn]] void fail_as_ended() const;
  // Both return once a frame after `newest` may be due, or earlier, so call them in a loop.
  void spin_for_news(uint64_t newest) const;
  void sleep_for_news(uint64_t newest, Deadline deadline);

  // Starts keeping `signals.ready` up to date. The signals must stay alive until end(End::kLeft).
  void signal_through(const Signals& signals);
  // Updates `ready`. Returns true if the next frame is still incomplete: a stream's write cannot
  // wake a sleeping thread, so the caller must poll.
  bool refresh_signal();
  void end(End reason);

  // Returns nullopt if the buffer is not a received frame, or a part of one.
  static std::optional<Received> find(const Buffer& frame);

 private:
  struct Loan;
  // The frames to receive next, if `status` is kReady.
  struct NextFrame {
    ReceiveStatus status;
    Cursor::Due due{};
  };

  SubscriberControlBlock& own_block() const {
    return *reinterpret_cast<SubscriberControlBlock*>(own_mapping_->data());
  }
  NextFrame find_next();
  bool has_ended() const;
  // Takes the frames, and releases the lock if it does. Fails if it has lost a race with the
  // publisher.
  bool take(IndexRange frames, Blank& blank, std::unique_lock<std::mutex>& lock);
  // Replaces the buffer of a frame that has keys, is a shorter window or has been copied.
  void remake(Blank& blank);
  void give_back(Hold& hold);
  bool watch_busy_frames();
  ReceiveStatus update_signal();
  void update_signal_for_thread();

  const std::string name_;
  const uint32_t quota_;
  const uint32_t window_;
  const ReceiveOptions options_;
  const std::unique_ptr<Socket> socket_;
  const std::unique_ptr<SharedMapping> publisher_mapping_;
  const std::unique_ptr<SharedMapping> own_mapping_;
  const std::unique_ptr<RobustFutex> liveness_;
  const ControlBlockView control_block_;
  FrameReader reader_;
  std::atomic<End> end_ = End::kNotYet;
  std::atomic<uint32_t> sleepers_ = 0;

  std::mutex mutex_;
  const std::unique_ptr<Cursor> cursor_;
  Holds holds_;
  // Set once the channel has ended with no frame left. A frame that the GPU completes after that is
  // not received.
  bool is_drained_ = false;
  const Signals* signals_ = nullptr;
  bool is_signalled_ = false;
  // Keeps this object alive for the deferred task that watches its busy frames, while there is one.
  std::shared_ptr<Subscription> kept_for_watch_;
  uint64_t watched_before_ = 0;  // the task ends with the frees before this one
};

}  // namespace cuvis_cuda::impl
