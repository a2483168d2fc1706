#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "cuvis_cuda/channel.h"

// The layout of a channel's control blocks in shared memory, version 1. docs/channel-protocol.md
// gives the order in which the fields are written and read. An access that names no memory order is
// sequentially consistent.
namespace cuvis_cuda::impl {

constexpr size_t kCacheLine = 64;
// CPUs prefetch cache lines in pairs, so fields that change at different times are this far apart
// to avoid false sharing.
constexpr size_t kLinePair = 2 * kCacheLine;

// The publisher needs one slot for the newest frame, and one to write the next frame into.
constexpr uint32_t kPublisherSlots = 2;
constexpr uint32_t kMinQuota = 2;
constexpr uint32_t kMinSlots = kPublisherSlots + kMinQuota;
constexpr uint32_t kMaxSlots = CUVIS_CUDA_CHANNEL_MAX_SLOTS;
constexpr uint32_t kMaxQuota = kMaxSlots - kPublisherSlots;

// The state of the whole channel, at the start of the publisher's control block.
struct ChannelHeader {
  // A futex that changes with each frame and when the channel closes. Subscribers sleep on it.
  alignas(kLinePair) std::atomic<uint32_t> wake_counter;
  // The publisher may overwrite frames older than this sequence number, unless a subscriber holds
  // them or, with the EVERY policy, has yet to receive them.
  alignas(kLinePair) std::atomic<uint64_t> reclaim_before;
  // 1 once the last frame has been published.
  alignas(kLinePair) std::atomic<uint32_t> closed;
  // 1 if the publisher's process is exiting normally, so that its disconnect is not a crash.
  std::atomic<uint32_t> exiting;
};

// Describes one published frame. It fits in the one cache line that a subscriber spins on.
struct alignas(kLinePair) FrameHeader {
  std::atomic<uint64_t> sequence;  // written last
  std::atomic<uint64_t> timestamp_ns;
  std::atomic<uint64_t> published_ns;
  std::atomic<uint32_t> slot;
  std::atomic<uint32_t> user_size;
  std::atomic<uint32_t> complete;  // 1 if the data is ready; if 0, see the slot's `written`
};

// The per-slot data that stays valid for as long as the slot holds its frame.
struct SlotMetadata {
  // The GPU sets this to 1 when the frame's data is ready. It is not in the FrameHeader, which a
  // later frame may reuse before then.
  alignas(kCacheLine) std::atomic<uint32_t> written;
  alignas(kCacheLine) std::array<std::byte, CUVIS_CUDA_FRAME_MAX_USER_DATA> user_data;
};

// A non-owning view of the publisher's control block: a ChannelHeader, a ring of one FrameHeader
// per slot that is indexed by sequence number, and a SlotMetadata for each slot.
class ControlBlockView {
 public:
  static uint64_t size_for(uint32_t slots) {
    return sizeof(ChannelHeader) + slots * (sizeof(FrameHeader) + sizeof(SlotMetadata));
  }

  ControlBlockView(std::byte* start, uint32_t slots)
      : header_(reinterpret_cast<ChannelHeader*>(start)),
        frame_headers_(reinterpret_cast<FrameHeader*>(header_ + 1)),
        slot_metadata_(reinterpret_cast<SlotMetadata*>(frame_headers_ + slots)),
        slots_(slots) {}

  uint32_t slots() const { return slots_; }
  ChannelHeader& header() const { return *header_; }
  FrameHeader& frame_header(uint64_t sequence) const { return frame_headers_[sequence % slots_]; }
  SlotMetadata& slot_metadata(uint32_t slot) const { return slot_metadata_[slot]; }

 private:
  ChannelHeader* header_;
  FrameHeader* frame_headers_;
  SlotMetadata* slot_metadata_;
  uint32_t slots_;
};

// The shared memory that one subscriber writes and its publisher reads.
struct SubscriberControlBlock {
  alignas(kLinePair) std::atomic<uint32_t> life;  // see RobustFutex
  std::atomic<uint32_t> left;            // 1 once it has unsubscribed; it may still hold frames
  std::atomic<uint32_t> wants_doorbell;  // 1 to be sent kDoorbell for each frame
  // The sequence number of the last frame that it has received.
  alignas(kLinePair) std::atomic<uint64_t> taken;
  // Never read. A spinning subscriber writes it to keep this cache line in its core's cache.
  std::atomic<uint32_t> unread;
  // The slots that it holds, each as its index + 1, or 0 for none. Only the first `quota` entries
  // are used.
  std::array<std::atomic<uint16_t>, kMaxQuota> holds;
};

static_assert(std::atomic<uint64_t>::is_always_lock_free);
static_assert(sizeof(ChannelHeader) == 384 && sizeof(FrameHeader) == 128 &&
              sizeof(SlotMetadata) == 576);
static_assert(sizeof(SubscriberControlBlock) == 2304);

}  // namespace cuvis_cuda::impl
