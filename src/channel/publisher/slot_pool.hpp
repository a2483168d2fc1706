#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "channel/protocol/slots.hpp"
#include "channel/publisher/control_block.hpp"
#include "channel/publisher/subscriber_proxy.hpp"

namespace cuvis_cuda::impl {

// The publisher's bookkeeping: which frame is in which slot, and which subscribers still need it.
// No function waits for a subscriber or for a free slot.
class SlotPool : public std::enable_shared_from_this<SlotPool>, Immovable {
 public:
  SlotPool(std::string name, const Buffer& memory,
           const std::shared_ptr<const ImageDescription>& frame, uint32_t slots);

  const std::string& name() const { return name_; }
  const ImageDescription& frame() const { return memory_.frame(); }
  const PublisherControlBlock& control_block() const { return control_block_; }
  ChannelStatus status();

  // Null if no slot is free.
  std::shared_ptr<Buffer> try_acquire();
  // Describes what occupies the slots, for the error message when none is free.
  std::string explain_shortage();
  // Throws if the image's geometry or description would give its pixels a different meaning as a
  // frame of this channel.
  void require_like_frames(const ImageDescription& image) const;
  // The caller must have validated the options.
  void publish(const Buffer& slot, const cuvis_cuda_publish_options_t& options, bool is_complete);
  bool has_incomplete_frames();

  // Adds a subscriber, and returns the sequence number after which its frames begin. Throws if the
  // channel has no room for it.
  uint64_t admit(SubscriberProxy& subscriber);
  void remove(const SubscriberProxy& subscriber);
  // The number of processes that have received an Offer, and have neither joined nor disconnected.
  uint32_t attaching() const { return attaching_; }
  void set_attaching(uint32_t count) { attaching_ = count; }

  void require_open() const;
  // Makes all later acquires and publishes fail.
  void stop_publishing();
  // Tells the subscribers that the channel is closed. Frames that are not complete by now may never
  // be received.
  void close();

 private:
  // The state of one slot.
  struct Slot {
    uint64_t sequence = 0;              // 0 while it holds no frame
    bool is_incomplete = false;         // the GPU is still writing the frame
    std::atomic<bool> is_lent = false;  // the publisher has a buffer for it
  };
  struct Loan;

  // Notes which frames the GPU has completed, advances `reclaim_before`, and reads every
  // subscriber's control block. Returns the oldest sequence number that must be kept.
  uint64_t scan_subscribers();
  uint32_t slots_needed() const;
  uint32_t subscribers() const;
  void wake_subscribers();

  const std::string name_;
  const int device_;
  const int backend_;
  PublisherControlBlock control_block_;
  Slots memory_;
  std::atomic<bool> is_open_ = true;
  std::atomic<uint32_t> attaching_ = 0;

  std::mutex mutex_;
  std::vector<Slot> slots_;
  std::vector<uint8_t> is_held_;
  std::vector<SubscriberProxy*> subscribers_;
  uint32_t sleepers_ = 0;  // subscribers that wait on the futex rather than spin
  uint64_t published_ = 0;
  uint64_t reclaim_before_ = 0;
};

}  // namespace cuvis_cuda::impl
