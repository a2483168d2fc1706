#include "channel/publisher/control_block.hpp"

#include "cuda/stream.hpp"

namespace cuvis_cuda::impl {
namespace {

std::unique_ptr<HostAllocation> allocate_control_block(Gpu* gpu, const SlotLayout& layout) {
  const uint64_t size = round_up(ControlBlockView::size_for(layout), page_size());
  auto memory = std::make_unique<HostAllocation>(create_memory_for_one_writer(size), size);
  // Only what the GPU writes is pinned, so that the other pages take no memory until they are used.
  const uint64_t written_by_gpu =
      layout.has_lines ? sizeof(ChannelHeader) : ControlBlockView::size_without_keys(layout);
  if (gpu != nullptr)
    memory->pin(*gpu, round_up(written_by_gpu, page_size()), CU_MEMHOSTREGISTER_DEVICEMAP);
  forbid_further_writers(*memory->share().file);
  return memory;
}

}  // namespace

PublisherControlBlock::PublisherControlBlock(Gpu* gpu, const SlotLayout& layout)
    : PublisherControlBlock(gpu, layout, allocate_control_block(gpu, layout)) {}

PublisherControlBlock::PublisherControlBlock(Gpu* gpu, const SlotLayout& layout,
                                             std::unique_ptr<HostAllocation> memory)
    : ControlBlockView(memory->data(), layout),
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

void PublisherControlBlock::write_after(CUstream stream, const std::atomic<uint32_t>& word,
                                        uint32_t value) const {
  const ContextGuard guard(*gpu_);
  driver().cuStreamWriteValue32(stream, start_on_gpu_ + (address_of(&word) - address_of(&header())),
                                value, CU_STREAM_WRITE_VALUE_DEFAULT);
}

bool PublisherControlBlock::awaits_gpu() const {
  if (layout().has_lines) {
    const uint64_t published = header().published;
    return index_reached(header().completed, published) != published;
  }
  for (uint32_t position = 0; position < layout().slots; ++position) {
    const FrameHeader& frame = frame_header(position);
    if (frame.index != 0 && frame.complete == 0 && metadata_at(frame.offset).written == 0)
      return true;
  }
  return false;
}

}  // namespace cuvis_cuda::impl
