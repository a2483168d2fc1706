#pragma once

#include <vector>

#include "channel/protocol/control_blocks.hpp"
#include "channel/protocol/messages.hpp"

namespace cuvis_cuda::impl {

// What became of the frames or lines of one or more publishers.
struct FrameCounts {
  uint64_t received = 0;
  uint64_t skipped = 0;
  uint64_t missed = 0;
};

// A subscriber's read position in a channel. It finds the next frame or window in the publisher's
// control block, and counts the frames that it passes. It is not thread-safe, except for
// has_news().
class Cursor : Immovable {
 public:
  // The result of next_due().
  struct Due {
    IndexRange frames;        // empty if nothing can be received now
    bool awaits_gpu = false;  // the frames are published, and the GPU has yet to complete them
    uint64_t newest = 0;      // the newest published index that was seen
  };
  // Lines that follow each other in the ring.
  struct Run {
    uint64_t offset;
    uint64_t lines;
  };
  // What the headers say about a frame or window. The publisher may be reusing them meanwhile, so
  // it means something only if is_intact() holds afterwards.
  struct Reading {
    cuvis_cuda_frame_info_t info;
    uint64_t offset;
    uint32_t key_bytes;
    std::vector<Run> runs;  // empty if all its lines follow each other
  };

  Cursor(ControlBlockView control_block, SubscriberControlBlock& own_block, const Join& request,
         const Welcome& welcome);
  virtual ~Cursor() = default;

  // Once the channel has ended, frames that are not complete are passed over.
  virtual Due next_due(bool has_ended) = 0;
  // Whether a frame newer than that index has been published.
  virtual bool has_news(uint64_t newest) const = 0;

  Reading read(IndexRange frames) const;
  // Whether the publisher has not given up the frames. If that is so after they are held, it will
  // see the hold.
  bool is_intact(IndexRange frames) const {
    return control_block_.header().reclaim_before <= frames.first;
  }
  // Moves past intact frames, and completes their reading. Throws if that makes no sense. Returns
  // how many of the frames were in no earlier window.
  uint64_t advance(IndexRange frames, Reading& reading);
  // Counts frames that advance() took for received as missed.
  void count_as_missed(uint64_t frames, uint64_t missed_before);
  // Counts the frames that are left after the channel's end.
  void finish();

  const FrameCounts& counts() const { return counts_; }
  // Missed frames that the next frame will report, also if it comes from another publisher.
  uint64_t unreported() const { return unreported_; }
  void add_unreported(uint64_t frames) { unreported_ += frames; }

 protected:
  const ControlBlockView& control_block() const { return control_block_; }
  const Join& request() const { return request_; }
  bool wants_every_frame() const { return request_.policy == CUVIS_CUDA_POLICY_EVERY; }
  // The earliest index at which the next frame or window may start.
  uint64_t next() const { return next_; }
  void move_to(uint64_t next);
  // The index up to which the frames have been counted.
  uint64_t counted() const { return counted_; }

 private:
  // Counts the frames up to `last`, none of which is received, and those lost before them.
  void pass(uint64_t last, uint64_t lost);

  ControlBlockView control_block_;
  SubscriberControlBlock& own_block_;
  Join request_;
  uint64_t next_;
  uint64_t counted_;
  uint64_t skip_before_ = 0;  // the step passes over the uncounted frames before this index
  uint64_t lost_;
  uint64_t unreported_ = 0;
  FrameCounts counts_;
};

}  // namespace cuvis_cuda::impl
