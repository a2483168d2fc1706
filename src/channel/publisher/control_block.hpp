#pragma once

#include <memory>

#include "channel/protocol/control_blocks.hpp"
#include "memory/backends/host_allocation.hpp"
#include "memory/storage.hpp"

namespace cuvis_cuda::impl {

// The owner of the publisher's control block. The publisher and its GPU write it, and subscribers
// can only map it read-only.
class PublisherControlBlock : public ControlBlockView, Immovable {
 public:
  // The GPU is null on the host device.
  PublisherControlBlock(Gpu* gpu, uint32_t slots);

  int file() const { return storage_.share().handle.file->get(); }

  // Throws if the stream is capturing a graph, since work enqueued on it would not run now.
  void check_stream(CUstream stream) const;
  // Clears the slot's `written` flag, and enqueues a write on the stream that sets it.
  void mark_written_after(uint32_t slot, CUstream stream) const;
  // Whether the header describes a published frame that the GPU has not yet completed.
  bool awaits_gpu(const FrameHeader& frame) const {
    return frame.sequence != 0 && frame.complete == 0 && slot_metadata(frame.slot).written == 0;
  }
  // Keeps the memory mapped until the GPU has made the enqueued writes.
  void fence_contexts() { storage_.fence_contexts(); }

 private:
  PublisherControlBlock(Gpu* gpu, uint32_t slots, std::unique_ptr<HostAllocation> memory);

  Gpu* gpu_;
  Address start_on_gpu_ = 0;
  mutable Storage storage_;
};

}  // namespace cuvis_cuda::impl
