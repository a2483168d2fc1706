#include "channel/publisher/control_block.hpp"

#include "cuda/stream.hpp"
#include "os/shared_memory.hpp"

namespace cuvis_cuda::impl {

class PublisherControlBlock::Memory : public Allocation {
 public:
  Memory(Gpu* gpu, uint64_t size)
      : handle_{.file = std::make_shared<FileDescriptor>(create_memory_for_one_writer(size)),
                .size = size},
        mapping_(*handle_.file, size, true),
        registration_(gpu == nullptr ? nullptr : gpu->context()) {
    if (gpu != nullptr) {
      const ContextGuard guard(*gpu);
      driver().cuMemHostRegister(data(), size,
                                 CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
      *registration_.out() = data();
      driver().cuMemHostGetDevicePointer(&start_on_gpu_, data(), 0);
    }
    forbid_further_writers(*handle_.file);
  }

  AddressRange range() const override { return {address_of(data()), handle_.size}; }
  NativeHandle share() override { return handle_; }
  std::byte* data() const { return mapping_.data(); }
  Address start_on_gpu() const { return start_on_gpu_; }

 private:
  NativeHandle handle_;
  SharedMapping mapping_;
  Owned<void*, &Driver::cuMemHostUnregister> registration_;
  Address start_on_gpu_ = 0;
};

PublisherControlBlock::PublisherControlBlock(Gpu* gpu, uint32_t slots)
    : PublisherControlBlock(
          gpu, slots, std::make_unique<Memory>(gpu, round_up(size_for(slots), page_size()))) {}

PublisherControlBlock::PublisherControlBlock(Gpu* gpu, uint32_t slots,
                                             std::unique_ptr<Memory> memory)
    : ControlBlockView(memory->data(), slots),
      gpu_(gpu),
      start_on_gpu_(memory->start_on_gpu()),
      storage_(device_at(CUVIS_CUDA_DEVICE_HOST),
               {.allocation = std::move(memory), .backend = &host_backend()},
               {.origin = CUVIS_CUDA_MEM_WRAPPED, .pinned = gpu != nullptr}) {}

void PublisherControlBlock::check_stream(CUstream stream) const {
  if (gpu_ == nullptr) return;
  const ContextGuard guard(*gpu_);
  if (is_capturing(stream)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "the stream is capturing a graph; publish the frame after launching the graph");
  }
}

void PublisherControlBlock::mark_written_after(uint32_t slot, CUstream stream) const {
  std::atomic<uint32_t>& written = note(slot).written;
  written = 0;
  const ContextGuard guard(*gpu_);
  driver().cuStreamWriteValue32(stream,
                                start_on_gpu_ + (address_of(&written) - address_of(&head())), 1,
                                CU_STREAM_WRITE_VALUE_DEFAULT);
}

}  // namespace cuvis_cuda::impl
