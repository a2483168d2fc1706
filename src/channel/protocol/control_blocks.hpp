#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "cuvis_cuda/channel.h"

// The shared pages of a channel, version 1. docs/channel-protocol.md gives the order in which their
// words are written and read; an access that names no memory order is sequentially consistent.
namespace cuvis_cuda::impl {

constexpr size_t kCacheLine = 64;
// Processors fetch lines in pairs, so words that change at different times lie this far apart.
constexpr size_t kLinePair = 2 * kCacheLine;

// One for the newest frame, and one to write the next into.
constexpr uint32_t kPublishersSlots = 2;
constexpr uint32_t kSmallestQuota = 2;
constexpr uint32_t kMinSlots = kPublishersSlots + kSmallestQuota;
constexpr uint32_t kMaxSlots = CUVIS_CUDA_CHANNEL_MAX_SLOTS;
constexpr uint32_t kLargestQuota = kMaxSlots - kPublishersSlots;

struct ChannelHeader {
  alignas(kLinePair) std::atomic<uint32_t> wake_counter;  // a futex that changes with each frame
  alignas(kLinePair)
      std::atomic<uint64_t> reclaim_before;  // older frames may be overwritten, unless held
  alignas(kLinePair) std::atomic<uint32_t> closed;
  std::atomic<uint32_t> exiting;  // 1 if the hang-up that follows is a normal exit, not a crash
};

// All that a receiver needs of a frame, in the one line that it spins on.
struct alignas(kLinePair) FrameHeader {
  std::atomic<uint64_t> sequence;  // written last
  std::atomic<uint64_t> timestamp_ns;
  std::atomic<uint64_t> published_ns;
  std::atomic<uint32_t> slot;
  std::atomic<uint32_t> user_size;
  std::atomic<uint32_t> complete;  // if 0, the slot's `written` tells
};

struct SlotMetadata {
  // Set by the GPU. It is not in the record, which later frames may take over before that happens.
  alignas(kCacheLine) std::atomic<uint32_t> written;
  alignas(kCacheLine) std::array<std::byte, CUVIS_CUDA_FRAME_MAX_USER_DATA> user_data;
};

// The publisher's page: the head, then a record and a note for each slot.
class ControlBlockView {
 public:
  static uint64_t size_for(uint32_t slots) {
    return sizeof(ChannelHeader) + slots * (sizeof(FrameHeader) + sizeof(SlotMetadata));
  }

  ControlBlockView(std::byte* start, uint32_t slots)
      : head_(reinterpret_cast<ChannelHeader*>(start)),
        records_(reinterpret_cast<FrameHeader*>(head_ + 1)),
        notes_(reinterpret_cast<SlotMetadata*>(records_ + slots)),
        slots_(slots) {}

  uint32_t slots() const { return slots_; }
  ChannelHeader& head() const { return *head_; }
  FrameHeader& record(uint64_t sequence) const { return records_[sequence % slots_]; }
  SlotMetadata& note(uint32_t slot) const { return notes_[slot]; }

 private:
  ChannelHeader* head_;
  FrameHeader* records_;
  SlotMetadata* notes_;
  uint32_t slots_;
};

// A subscriber's page.
struct SubscriberControlBlock {
  alignas(kLinePair) std::atomic<uint32_t> life;  // see LifeSign
  std::atomic<uint32_t> left;                     // 1 once it only holds frames
  std::atomic<uint32_t> wants_doorbell;
  alignas(kLinePair) std::atomic<uint64_t> taken;          // the last frame that it has received
  std::atomic<uint32_t> unread;                            // written to keep the line in its cache
  std::array<std::atomic<uint16_t>, kLargestQuota> holds;  // a slot + 1, or 0; `quota` are in use
};

static_assert(std::atomic<uint64_t>::is_always_lock_free);
static_assert(sizeof(ChannelHeader) == 384 && sizeof(FrameHeader) == 128 &&
              sizeof(SlotMetadata) == 576);
static_assert(sizeof(SubscriberControlBlock) == 2304);

}  // namespace cuvis_cuda::impl
