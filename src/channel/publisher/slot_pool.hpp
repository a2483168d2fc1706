#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "channel/protocol/slots.hpp"
#include "channel/publisher/control_block.hpp"
#include "channel/publisher/subscriber_proxy.hpp"

namespace cuvis_cuda::impl {

// The publisher's books: which frame is in which slot, and who still needs it. No call waits.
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
  // Where the slots are that try_acquire() did not give.
  std::string explain_shortage();
  // Refuses an image whose pixels would get another meaning as a frame of this channel.
  void require_like_frames(const ImageDescription& image) const;
  // The options have been checked.
  void publish(const Buffer& slot, const cuvis_cuda_publish_options_t& options, bool is_complete);
  bool has_incomplete_frames();

  // Gives the frame after which its own begin. Throws if there is no room for it.
  uint64_t admit(SubscriberProxy& subscriber);
  void dismiss(const SubscriberProxy& subscriber);
  // Processes that have been offered the channel, and have neither joined nor hung up.
  uint32_t attaching() const { return attaching_; }
  void set_attaching(uint32_t count) { attaching_ = count; }

  void require_open() const;
  // From now on nothing is acquired or published.
  void stop_publishing();
  // Tells the subscribers that the frames which are complete now are the last.
  void close();

 private:
  struct Slot {
    uint64_t sequence = 0;  // 0 while it holds no frame
    bool is_incomplete = false;
    std::atomic<bool> is_lent = false;
  };
  struct Loan;

  // Brings the slots, the horizon and the members up to date, and gives the oldest frame to keep.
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
  uint32_t sleepers_ = 0;
  uint64_t published_ = 0;
  uint64_t horizon_ = 0;
};

}  // namespace cuvis_cuda::impl
