#pragma once

#include <mutex>
#include <vector>

#include "channel/protocol/slots.hpp"
#include "channel/subscriber/copy_on_write.hpp"
#include "channel/subscriber/frame_cursor.hpp"
#include "channel/subscriber/joining.hpp"
#include "os/event_flag.hpp"

namespace cuvis_cuda::impl {

// What stands between a receive and its frame.
enum class ReceiveStatus : uint8_t {
  kNone,
  kNoFrame,
  kIncompleteFrame,  // the publisher's GPU is still writing it
  kBusyFrames,       // this process's GPU is still using frames that fill the quota
  kLiveFrames,       // handles fill the quota
  kEnded
};

// The flags by which a subscriber's file descriptor follows its state.
struct Signals {
  EventFlag ready;
  EventFlag nudge;  // wakes the subscriber's thread
};

// A subscriber's place in a channel: the frames that it holds, and the connection that keeps them
// from being overwritten. Frames share it, so it outlives the subscriber.
class Subscription : public std::enable_shared_from_this<Subscription>, Immovable {
 public:
  enum class End : uint8_t { kNotYet, kPublisherGone, kDropped, kLeft };

  struct Attempt {
    std::shared_ptr<Buffer> frame;
    ReceiveStatus obstacle;
    uint64_t awaited = 0;  // the next frame to be published
  };

  Subscription(std::string name, Membership membership);

  const Socket& socket() const { return *socket_; }
  cuvis_cuda_subscriber_state_t state() const;

  // Throws if waiting would not help.
  Attempt try_take();
  // Each returns when that frame is published, the channel ends or a while has passed.
  void spin_until(uint64_t awaited) const;
  void sleep_until(uint64_t awaited, Deadline deadline);

  // From now on `ready` follows the state. The signals must live until this has left.
  void signal_through(const Signals& signals);
  // True if that needs another look soon, since the GPU wakes no one.
  bool refresh_signal();
  void end(End reason);

  // Throws for memory that is no received frame.
  static cuvis_cuda_frame_info_t info_of(const Buffer& frame);
  // Null for memory that is no received frame, or only a part of one. It lives as long as the
  // frame.
  static CopyOnWriteCache* mapping_cache_of(const Buffer& frame);

 private:
  struct Hold {
    enum class State : uint8_t { kFree, kLive, kBusy } state = State::kFree;
    uint32_t slot = 0;
    uint64_t sequence = 0;
  };
  struct Loan;
  struct NextFrame {
    ReceiveStatus obstacle;
    uint64_t sequence = 0;
    size_t hold = 0;
  };

  SubscriberControlBlock& page() const {
    return *reinterpret_cast<SubscriberControlBlock*>(own_page_->data());
  }
  NextFrame look();
  bool has_ended() const;
  void release_if_idle(size_t hold);
  void give_back(size_t hold);
  bool watch_busy_frame(uint64_t sequence);
  ReceiveStatus update_signal();
  void update_signal_for_thread();
  [[noreturn]] void fail_for(ReceiveStatus obstacle) const;

  const std::string name_;
  const std::unique_ptr<Socket> socket_;
  const std::unique_ptr<SharedMapping> board_page_;
  const std::unique_ptr<SharedMapping> own_page_;
  const std::unique_ptr<LifeSign> life_sign_;
  const ControlBlockView control_block_;
  const Slots memory_;
  std::atomic<End> end_ = End::kNotYet;
  std::atomic<uint32_t> sleepers_ = 0;
  CopyOnWriteCache mapping_cache_;

  std::mutex mutex_;
  FrameCursor cursor_;
  bool is_drained_ = false;  // a frame that the GPU completes after the end is not received
  std::vector<Hold> holds_;
  const Signals* signals_ = nullptr;
  bool is_signalled_ = false;
  uint64_t watches_ = 0;
  std::shared_ptr<Subscription> kept_for_watches_;
};

}  // namespace cuvis_cuda::impl
