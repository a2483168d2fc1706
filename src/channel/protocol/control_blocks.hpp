#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/bytes.hpp"
#include "cuvis_cuda/channel.h"

// The layout of a channel's control blocks in shared memory. docs/channel-protocol.md gives the
// order in which the fields are written and read. An access that names no memory order is
// sequentially consistent.
//
// A line is a frame to the protocol. Frames are numbered by an index, which counts from 1 without
// gaps. The sequence number that users see also counts the frames that were lost before publishing.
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
constexpr uint32_t kMaxLineSlots = CUVIS_CUDA_CHANNEL_MAX_LINE_SLOTS;
constexpr uint32_t kMaxQuota = kMaxSlots - kPublisherSlots;
// See SlotLayout::places().
constexpr uint32_t kMaxPlaces = 2 * kMaxLineSlots;
constexpr uint32_t kMaxHolds = 4096;
// The room for a frame's keys. Each has an image's number and two terminators besides its text.
constexpr uint32_t kKeyAreaBytes = CUVIS_CUDA_FRAME_MAX_KEY_BYTES + 3 * CUVIS_CUDA_FRAME_MAX_KEYS;

// The state of the whole channel, at the start of the publisher's control block.
struct ChannelHeader {
  // A futex that changes with each frame and when the channel closes. Subscribers sleep on it.
  alignas(kLinePair) std::atomic<uint32_t> wake_counter;
  // The publisher may overwrite frames with a lower index, unless a subscriber holds them.
  alignas(kLinePair) std::atomic<uint64_t> reclaim_before;
  // 1 once the last frame has been published.
  alignas(kLinePair) std::atomic<uint32_t> closed;
  // 1 if the publisher's process is exiting normally, so that its disconnect is not a crash.
  std::atomic<uint32_t> exiting;
  alignas(kLinePair) std::atomic<uint64_t> published;  // the newest index
  std::atomic<uint64_t> lost;  // the frames that sequence numbers have passed over so far
  // Lines complete in order. These are the low 32 bits of the index of the newest complete line,
  // and of the newest that has been uploaded for a conversion. On a GPU, its streams write them.
  std::atomic<uint32_t> completed;
  std::atomic<uint32_t> uploaded;
  // For each seat, the number of slots that its subscriber may hold.
  alignas(
      kLinePair) std::array<std::atomic<uint32_t>, CUVIS_CUDA_CHANNEL_MAX_SUBSCRIBERS> allowances;
};

// Widens `completed` or `uploaded` to an index. Either may be written just before its line is
// published, so the result is limited to `published`.
inline uint64_t index_reached(uint32_t low_bits, uint64_t published) {
  const auto behind = static_cast<int32_t>(static_cast<uint32_t>(published) - low_bits);
  return published - std::min<uint64_t>(static_cast<uint64_t>(std::max(behind, 0)), published);
}

// Describes one published frame. It fits in the one cache line that a subscriber spins on.
struct alignas(kLinePair) FrameHeader {
  std::atomic<uint64_t> index;  // written last
  std::atomic<uint64_t> timestamp_ns;
  std::atomic<uint64_t> published_ns;
  std::atomic<uint64_t> lost;    // the sequence number is `index + lost`
  std::atomic<uint64_t> offset;  // of its pixels in the slots' buffer
  // The index of the first line from which all lines up to this one follow each other in the ring.
  std::atomic<uint64_t> run_start;
  std::atomic<uint32_t> user_size;
  std::atomic<uint32_t> key_bytes;
  std::atomic<uint32_t> complete;  // 1 if a frame's data is ready; if 0, see the slot's `written`
};

// The per-slot data that stays valid for as long as the slot holds its frame. The FrameHeader does
// not: a later frame may reuse it.
struct SlotMetadata {
  alignas(kCacheLine) std::atomic<uint32_t> written;  // the GPU sets it when a frame is ready
  // For lines only, as in their FrameHeader.
  std::atomic<uint32_t> user_size;
  std::atomic<uint64_t> timestamp_ns;
  std::atomic<uint64_t> published_ns;
  alignas(kCacheLine) std::array<std::byte, CUVIS_CUDA_FRAME_MAX_USER_DATA> user_data;
};

// How a channel's buffer is divided. Frames lie at multiples of the stride. Lines follow each other
// around a ring whose size the stride need not divide, so they can lie anywhere.
struct SlotLayout {
  bool has_lines = false;
  uint32_t slots = 0;
  uint64_t stride = 0;
  uint64_t bytes = 0;

  // No two lines that are in the ring together start within one stride, so each has its own place.
  uint64_t places() const { return divide_up(bytes, stride); }
  uint64_t place_at(uint64_t offset) const { return offset / stride; }
};

// A non-owning view of the publisher's control block: a ChannelHeader, a ring of one FrameHeader
// per slot, a SlotMetadata for each place and, except for lines, each slot's keys.
class ControlBlockView {
 public:
  static uint64_t size_without_keys(const SlotLayout& layout) {
    return sizeof(ChannelHeader) + layout.slots * sizeof(FrameHeader) +
           layout.places() * sizeof(SlotMetadata);
  }
  static uint64_t size_for(const SlotLayout& layout) {
    return size_without_keys(layout) + (layout.has_lines ? 0 : layout.places() * kKeyAreaBytes);
  }

  ControlBlockView(std::byte* start, const SlotLayout& layout)
      : header_(reinterpret_cast<ChannelHeader*>(start)),
        frame_headers_(reinterpret_cast<FrameHeader*>(header_ + 1)),
        slot_metadata_(reinterpret_cast<SlotMetadata*>(frame_headers_ + layout.slots)),
        keys_(reinterpret_cast<char*>(slot_metadata_ + layout.places())),
        layout_(layout) {}

  const SlotLayout& layout() const { return layout_; }
  ChannelHeader& header() const { return *header_; }
  FrameHeader& frame_header(uint64_t index) const { return frame_headers_[index % layout_.slots]; }
  SlotMetadata& metadata_at(uint64_t offset) const {
    return slot_metadata_[layout_.place_at(offset)];
  }
  char* keys_at(uint64_t offset) const { return keys_ + layout_.place_at(offset) * kKeyAreaBytes; }

 private:
  ChannelHeader* header_;
  FrameHeader* frame_headers_;
  SlotMetadata* slot_metadata_;
  char* keys_;
  SlotLayout layout_;
};

// Consecutive frames: one frame, or the lines of a window.
struct IndexRange {
  uint64_t first = 0;
  uint64_t count = 0;

  uint64_t end() const { return first + count; }
};

// A hold is a range in one word: its count in the low bits, and the low bits of its first index.
constexpr unsigned kHoldCountBits = 17;
inline uint64_t encode_hold(IndexRange range) {
  return range.first << kHoldCountBits | range.count;
}

// The shared memory that one subscriber writes and its publisher reads.
struct SubscriberControlBlock {
  alignas(kLinePair) std::atomic<uint32_t> life;  // see RobustFutex
  std::atomic<uint32_t> left;            // 1 once it has unsubscribed; it may still hold frames
  std::atomic<uint32_t> wants_doorbell;  // 1 to be sent kDoorbell for each frame
  std::atomic<uint32_t> wants_spare;     // 1 once it has needed more slots than its quota
  // The index after which its next frame or window starts.
  alignas(kLinePair) std::atomic<uint64_t> taken;
  // Never read. A spinning subscriber writes it to keep this cache line in its core's cache.
  std::atomic<uint32_t> unread;
  std::atomic<uint32_t> holds_used;  // all later entries of `holds` are 0
  // The frames that it holds, each from encode_hold(), or 0 for none.
  std::array<std::atomic<uint64_t>, kMaxHolds> holds;
};

static_assert(std::atomic<uint64_t>::is_always_lock_free);
static_assert(sizeof(ChannelHeader) == 768 && sizeof(FrameHeader) == 128 &&
              sizeof(SlotMetadata) == 576);
static_assert(sizeof(SubscriberControlBlock) == 33024);

}  // namespace cuvis_cuda::impl
