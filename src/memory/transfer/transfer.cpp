#include "memory/transfer/transfer.hpp"

#include <algorithm>

#include "cuda/peer.hpp"
#include "memory/transfer/pipeline.hpp"

namespace cuvis_cuda::impl {
namespace {

using Kind = PointerInfo::Kind;

// Below this, waking the workers takes longer than the driver's own staging.
constexpr uint64_t kMinStagedBytes = kMiB;

// Runs driver calls on the order's stream.
template <class Calls>
void enqueue(Gpu& gpu, StreamOrder order, Calls calls) {
  const ContextGuard guard(gpu);
  calls();
  if (order.must_finish) driver().cuStreamSynchronize(order.stream);
}

void refuse_capture(CUcontext context, CUstream stream, const char* why) {
  if (stream == nullptr) return;  // the default stream cannot capture
  const ContextGuard guard(context);
  if (is_capturing(stream)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "the stream is capturing a graph, {}", why);
  }
}

// How host memory gets to or from a GPU: directly if it is pinned, through the driver's own
// staging, or through this library's.
enum class Route : uint8_t { kPinned, kDriver, kStaged };

Route route_for(const Region& host, Gpu& gpu, CUstream stream) {
  const PointerInfo info = query_pointer(host.start);
  const bool is_pageable = info.kind == Kind::kPageable;
  // The driver refuses memory that is only partly pinned.
  if (!is_pageable && info.covers(host.start, host.size)) return Route::kPinned;
  refuse_capture(gpu.context(), stream,
                 "which would use the pageable memory after this call; use memory from "
                 "cuvis_cuda_mem_alloc_pinned");
  return is_pageable && host.size < kMinStagedBytes ? Route::kDriver : Route::kStaged;
}

void upload(const Region& target, const Region& source, StreamOrder order) {
  Gpu& gpu = *target.device->gpu();
  if (route_for(source, gpu, order.stream) != Route::kStaged) {
    enqueue(gpu, order, [&] {
      driver().cuMemcpyHtoDAsync(target.start, pointer_to(source.start), source.size, order.stream);
    });
    return;
  }
  synchronize(gpu, order.stream);
  Uploader uploader(*target.device);
  uploader.write(target, pointer_to(source.start));
  uploader.finish();
}

void download(const Region& target, const Region& source, StreamOrder order) {
  Gpu& gpu = *source.device->gpu();
  if (const Route route = route_for(target, gpu, order.stream); route != Route::kStaged) {
    enqueue(gpu, {order.stream, order.must_finish || route == Route::kDriver}, [&] {
      driver().cuMemcpyDtoHAsync(pointer_to(target.start), source.start, source.size, order.stream);
    });
    return;
  }
  synchronize(gpu, order.stream);
  download_chunks(source, [&](uint64_t offset, std::span<const std::byte> chunk) {
    std::memcpy(pointer_to(target.start + offset), chunk.data(), chunk.size());
  });
}

void copy_between_gpus(const Region& target, const Region& source, StreamOrder order) {
  Gpu& to = *target.device->gpu();
  Gpu& from = *source.device->gpu();
  if (order.must_finish) synchronize(from, nullptr);
  if (can_access_peer(to, from)) {
    enqueue(to, order, [&] {
      driver().cuMemcpyPeerAsync(target.start, to.context(), source.start, from.context(),
                                 source.size, order.stream);
    });
    return;
  }
  synchronize(to, order.stream);
  const StreamOrder at_once{staging_of(to).stream()};
  download_chunks(source, [&](uint64_t offset, std::span<const std::byte> chunk) {
    enqueue(to, at_once, [&] {
      driver().cuMemcpyHtoDAsync(target.start + offset, chunk.data(), chunk.size(), at_once.stream);
    });
  });
}

void refuse_overlap(uint64_t one, uint64_t other, uint64_t size) {
  if (std::max(one, other) - std::min(one, other) < size) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "the source and the target overlap; copy through a third buffer");
  }
}

template <class Element>
void fill_on_host(const Region& target, uint32_t value) {
  for_each_chunk(target.size, kMiB, [&](uint64_t offset, uint64_t length) {
    std::fill_n(reinterpret_cast<Element*>(pointer_to(target.start + offset)),
                length / sizeof(Element), static_cast<Element>(value));
  });
}

}  // namespace

void await_if_pinned(bool pinned, CUstream stream) {
  if (!pinned) return;
  for (CUcontext context : contexts_of(stream)) {
    refuse_capture(context, stream, "and the CPU's work on pinned memory cannot be part of one");
    const ContextGuard guard(context);
    driver().cuStreamSynchronize(stream);
  }
}

void await_default_stream(const Region& region) {
  if (Gpu* gpu = region.device->gpu()) synchronize(*gpu, nullptr);
  await_if_pinned(region.pinned, nullptr);
}

Region region_of(const void* pointer, uint64_t size) {
  const Address start = address_of(pointer);
  const PointerInfo info = query_pointer(start);
  if (info.kind != Kind::kDevice) {
    return {&device_at(CUVIS_CUDA_DEVICE_HOST), start, size, info.kind != Kind::kPageable};
  }
  if (!info.covers(start, size)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "{} bytes at {} pass the end of their allocation on device {}",
         grouped(size), pointer, info.device);
  }
  return {&device_at(info.device), start, size};
}

Region host_region(const void* pointer, uint64_t size) {
  const Region region = region_of(pointer, size);
  if (region.device->gpu() != nullptr) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "{} is memory of {}, not of the host; wrap it and use cuvis_cuda_mem_copy", pointer,
         region.device->label());
  }
  return region;
}

void copy(const Region& target, const Region& source, StreamOrder order) {
  if (target.size == 0) return;
  refuse_overlap(target.start, source.start, target.size);
  Gpu* to = target.device->gpu();
  const Gpu* from = source.device->gpu();
  if (to == nullptr && from == nullptr) {
    await_if_pinned(target.pinned || source.pinned, order.stream);
    Uploader(*target.device).write(target, pointer_to(source.start));
  } else if (from == nullptr) {
    upload(target, source, order);
  } else if (to == nullptr) {
    download(target, source, order);
  } else if (to != from) {
    copy_between_gpus(target, source, order);
  } else {
    enqueue(*to, order, [&] {
      driver().cuMemcpyDtoDAsync(target.start, source.start, source.size, order.stream);
    });
  }
}

void copy(const Buffer& target, uint64_t target_offset, const Buffer& source,
          uint64_t source_offset, uint64_t size, StreamOrder order) {
  const Region to = target.writable(target_offset, size);
  const Region from = source.readable(source_offset, size);
  if (target.storage().is_same_memory(source.storage())) {
    refuse_overlap(target.parts().offset + target_offset, source.parts().offset + source_offset,
                   size);
  }
  const auto pages = target.storage().hold_pages_in_place();
  copy(to, from, order);
}

void fill(const Region& target, uint32_t value, uint64_t element_size, StreamOrder order) {
  if (target.start % element_size != 0) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "the fill starts at {}, which is not aligned to {} bytes",
         static_cast<void*>(pointer_to(target.start)), element_size);
  }
  if (uint64_t{value} >> (8 * element_size) != 0) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "the value {} does not fit in {} bits", value,
         8 * element_size);
  }
  if (target.size == 0) return;
  Gpu* gpu = target.device->gpu();
  if (gpu == nullptr) {
    await_if_pinned(target.pinned, order.stream);
    if (element_size == 1) fill_on_host<uint8_t>(target, value);
    if (element_size == 2) fill_on_host<uint16_t>(target, value);
    if (element_size == 4) fill_on_host<uint32_t>(target, value);
    return;
  }
  enqueue(*gpu, order, [&] {
    const uint64_t count = target.size / element_size;
    if (element_size == 1) {
      driver().cuMemsetD8Async(target.start, static_cast<uint8_t>(value), count, order.stream);
    } else if (element_size == 2) {
      driver().cuMemsetD16Async(target.start, static_cast<uint16_t>(value), count, order.stream);
    } else {
      driver().cuMemsetD32Async(target.start, value, count, order.stream);
    }
  });
}

}  // namespace cuvis_cuda::impl
