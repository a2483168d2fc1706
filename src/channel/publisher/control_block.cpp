#include "channel/publisher/control_block.hpp"

#include "cuda/stream.hpp"

namespace cuvis_cuda::impl {
namespace {

std::unique_ptr<HostAllocation> allocate_control_block(Gpu* gpu, uint64_t size) {
  auto memory = std::make_unique<HostAllocation>(create_memory_for_one_writer(size), size);
  if (gpu != nullptr) memory->pin(*gpu, CU_MEMHOSTREGISTER_DEVICEMAP);
  forbid_further_writers(*memory->share().file);
  return memory;
}

}  // namespace

PublisherControlBlock::PublisherControlBlock(Gpu* gpu, uint32_t slots)
    : PublisherControlBlock(gpu, slots,
                            allocate_control_block(gpu, round_up(size_for(slots), page_size()))) {}

PublisherControlBlock::PublisherControlBlock(Gpu* gpu, uint32_t slots,
                                             std::unique_ptr<HostAllocation> memory)
    : ControlBlockView(memory->data(), slots),
      gpu_(gpu),
      storage_(device_at(CUVIS_CUDA_DEVICE_HOST),
               {.allocation = std::move(memory), .backend = &host_backend()},
               {.origin = CUVIS_CUDA_MEM_WRAPPED, .pinned = gpu != nullptr}) {
  if (gpu == nullptr) return;
  const ContextGuard guard(*gpu);
  driver().cuMemHostGetDevicePointer(&start_on_gpu_, &header(), 0);
}

void PublisherControlBlock::check_stream(CUstream stream) const {
  if (gpu_ == nullptr) return;
  const ContextGuard guard(*gpu_);
  if (is_capturing(stream)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "the stream is capturing a graph; publish the frame after launching the graph");
  }
}

void PublisherControlBlock::mark_written_after(uint32_t slot, CUstream stream) const {
  std::atomic<uint32_t>& written = slot_metadata(slot).written;
  written = 0;
  const ContextGuard guard(*gpu_);
  driver().cuStreamWriteValue32(stream,
                                start_on_gpu_ + (address_of(&written) - address_of(&header())), 1,
                                CU_STREAM_WRITE_VALUE_DEFAULT);
}

}  // namespace cuvis_cuda::impl
