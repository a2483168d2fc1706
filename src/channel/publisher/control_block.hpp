#pragma once

#include <memory>

#include "channel/protocol/control_blocks.hpp"
#include "memory/backends/host_allocation.hpp"
#include "memory/storage.hpp"

namespace cuvis_cuda::impl {

// The publisher's page, which it and its GPU write and its subscribers can only read.
class PublisherControlBlock : public ControlBlockView, Immovable {
 public:
  // The GPU is null on the host device.
  PublisherControlBlock(Gpu* gpu, uint32_t slots);

  int file() const { return storage_.share().handle.file->get(); }

  // Refuses a stream whose work does not run now, but goes into a graph.
  void check_stream(CUstream stream) const;
  // Clears the slot's `written`, and has the GPU set it after the work on the stream.
  void mark_written_after(uint32_t slot, CUstream stream) const;
  // Whether the record's frame is published, and the GPU has not completed it.
  bool awaits_gpu(const FrameHeader& record) const {
    return record.sequence != 0 && record.complete == 0 && note(record.slot).written == 0;
  }
  // The page stays until the GPU has made those writes.
  void fence_contexts() { storage_.fence_contexts(); }

 private:
  PublisherControlBlock(Gpu* gpu, uint32_t slots, std::unique_ptr<HostAllocation> memory);

  Gpu* gpu_;
  Address start_on_gpu_ = 0;
  mutable Storage storage_;
};

}  // namespace cuvis_cuda::impl
