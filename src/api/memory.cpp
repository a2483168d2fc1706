#include "api/handles.hpp"
#include "ipc/connection.hpp"
#include "ipc/server.hpp"
#include "memory/transfer/transfer.hpp"

using namespace cuvis_cuda::impl;

CUVIS_STATUS cuvis_cuda_mem_alloc(int i_device, uint64_t i_size, int i_backend,
                                  CUVIS_CUDA_MEM* o_pMem) {
  return guarded(__func__, [&] {
    auto& mem = required(o_pMem, "o_pMem");
    mem = handles().add(allocate_buffer(device_at(i_device), i_size, i_backend));
  });
}

CUVIS_STATUS cuvis_cuda_mem_alloc_from(int i_device, const void* i_pSource, uint64_t i_size,
                                       int i_backend, CUVIS_CUDA_MEM* o_pMem) {
  return guarded(__func__, [&] {
    auto& mem = required(o_pMem, "o_pMem");
    non_null(i_pSource, "i_pSource");
    auto buffer = allocate_buffer(device_at(i_device), i_size, i_backend);
    copy(buffer->whole(), host_region(i_pSource, i_size));
    mem = handles().add(std::move(buffer));
  });
}

CUVIS_STATUS cuvis_cuda_mem_alloc_pinned(int i_for_device, uint64_t i_size,
                                         CUVIS_CUDA_MEM* o_pMem) {
  return guarded(__func__, [&] {
    auto& mem = required(o_pMem, "o_pMem");
    mem = handles().add(make_buffer(
        {.storage = allocate_pinned_storage(device_at(i_for_device), i_size), .size = i_size}));
  });
}

CUVIS_STATUS cuvis_cuda_mem_slice(CUVIS_CUDA_MEM i_mem, uint64_t i_offset, uint64_t i_size,
                                  CUVIS_CUDA_MEM* o_pSlice) {
  return guarded(__func__, [&] {
    auto& slice = required(o_pSlice, "o_pSlice");
    slice = handles().add(handles().get<Buffer>(i_mem)->slice(i_offset, i_size));
  });
}

CUVIS_STATUS cuvis_cuda_mem_free_async(CUVIS_CUDA_MEM* i_mem, void* i_stream) {
  return guarded(__func__, [&] {
    auto& mem = required(i_mem, "i_mem");
    if (mem == CUVIS_HANDLE_NULL) return;
    handles().get<Buffer>(mem)->storage().fence_stream(static_cast<CUstream>(i_stream));
    handles().take<Buffer>(mem);
    poll_deferred_if_threadless();
  });
}

CUVIS_STATUS cuvis_cuda_mem_get_info(CUVIS_CUDA_MEM i_mem, cuvis_cuda_mem_info_t* o_pInfo) {
  return guarded(__func__, [&] {
    const auto buffer = handles().get<Buffer>(i_mem);
    const Backend* backend = buffer->storage().backend();
    const Storage::Traits& traits = buffer->storage().traits();
    write_sized(o_pInfo, "o_pInfo",
                {.backend = backend == nullptr ? CUVIS_CUDA_IPC_BACKEND_AUTO : backend->id(),
                 .origin = traits.origin,
                 .read_only = buffer->parts().read_only ? 1 : 0,
                 .write_protected = traits.write_protected ? 1 : 0,
                 .pinned = traits.pinned ? 1 : 0,
                 .is_image = buffer->description() != nullptr ? 1 : 0});
  });
}

CUVIS_STATUS cuvis_cuda_mem_get_counters(int i_device, cuvis_cuda_mem_counters_t* o_pCounters) {
  return guarded(__func__, [&] {
    Device& device = device_at(i_device);
    process_pending_releases();
    write_sized(o_pCounters, "o_pCounters",
                {.live_bytes = device.counters().live,
                 .cached_bytes = device.recycler().cached_bytes(),
                 .leased_bytes = device.counters().leased,
                 .imported_bytes = device.counters().imported,
                 .cache_limit = device.recycler().limit()});
  });
}

CUVIS_STATUS cuvis_cuda_mem_set_cache_limit(int i_device, uint64_t i_bytes) {
  return guarded(__func__, [&] { device_at(i_device).recycler().set_limit(i_bytes); });
}

CUVIS_STATUS cuvis_cuda_mem_trim(int i_device) {
  return guarded(__func__, [&] {
    Device& device = device_at(i_device);
    process_pending_releases();
    device.recycler().trim();
    finish_callbacks();
    close_idle_connections();
  });
}
