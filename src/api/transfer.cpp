#include "memory/transfer/transfer.hpp"

#include "api/handles.hpp"
#include "image/target_check.hpp"

using namespace cuvis_cuda::impl;

namespace {

void upload(CUVIS_CUDA_MEM mem, uint64_t offset, const void* source, uint64_t size,
            StreamOrder order) {
  const auto buffer = handles().get<Buffer>(mem);
  const Region target = buffer->writable(offset, size);
  const auto pages = buffer->storage().hold_pages_in_place();
  if (size > 0) copy(target, host_region(non_null(source, "i_pSource"), size), order);
}

void download(CUVIS_CUDA_MEM mem, uint64_t offset, void* target, uint64_t size, StreamOrder order) {
  const auto buffer = handles().get<Buffer>(mem);
  const Region source = buffer->readable(offset, size);
  if (size > 0) copy(host_region(non_null(target, "o_pTarget"), size), source, order);
}

void copy_between(CUVIS_CUDA_MEM to, uint64_t target_offset, CUVIS_CUDA_MEM from,
                  uint64_t source_offset, uint64_t size, StreamOrder order) {
  const auto target = handles().get<Buffer>(to);
  const auto source = handles().get<Buffer>(from);
  // Subscribers will interpret the bytes by the slot's description, so a whole image that is copied
  // into a slot must agree with it.
  if (target->storage().traits().origin == CUVIS_CUDA_MEM_SLOT &&
      target->description() != nullptr && source->description() != nullptr &&
      size == target->size() && size == source->size()) {
    require_fits_channel(*source->description(), *target->description());
  }
  copy(*target, target_offset, *source, source_offset, size, order);
}

void fill_elements(CUVIS_CUDA_MEM mem, uint64_t offset, uint32_t value, int element_size,
                   uint64_t count, StreamOrder order) {
  if (element_size != 1 && element_size != 2 && element_size != 4) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "an element has 1, 2 or 4 bytes, not {}", element_size);
  }
  const auto buffer = handles().get<Buffer>(mem);
  const auto element = static_cast<uint64_t>(element_size);
  if (count > buffer->size() / element) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "{} elements of {} bytes pass the end of a buffer of {} bytes",
         grouped(count), element, grouped(buffer->size()));
  }
  const auto pages = buffer->storage().hold_pages_in_place();
  fill(buffer->writable(offset, count * element), value, element, order);
}

}  // namespace

CUVIS_STATUS cuvis_cuda_mem_upload(CUVIS_CUDA_MEM i_mem, uint64_t i_offset, const void* i_pSource,
                                   uint64_t i_size) {
  return guarded(__func__, [&] { upload(i_mem, i_offset, i_pSource, i_size, {}); });
}

CUVIS_STATUS cuvis_cuda_mem_upload_async(CUVIS_CUDA_MEM i_mem, uint64_t i_offset,
                                         const void* i_pSource, uint64_t i_size, void* i_stream) {
  return guarded(__func__,
                 [&] { upload(i_mem, i_offset, i_pSource, i_size, on_stream(i_stream)); });
}

CUVIS_STATUS cuvis_cuda_mem_download(CUVIS_CUDA_MEM i_mem, uint64_t i_offset, void* o_pTarget,
                                     uint64_t i_size) {
  return guarded(__func__, [&] { download(i_mem, i_offset, o_pTarget, i_size, {}); });
}

CUVIS_STATUS cuvis_cuda_mem_download_async(CUVIS_CUDA_MEM i_mem, uint64_t i_offset, void* o_pTarget,
                                           uint64_t i_size, void* i_stream) {
  return guarded(__func__,
                 [&] { download(i_mem, i_offset, o_pTarget, i_size, on_stream(i_stream)); });
}

CUVIS_STATUS cuvis_cuda_mem_copy(CUVIS_CUDA_MEM i_target, uint64_t i_target_offset,
                                 CUVIS_CUDA_MEM i_source, uint64_t i_source_offset,
                                 uint64_t i_size) {
  return guarded(__func__, [&] {
    copy_between(i_target, i_target_offset, i_source, i_source_offset, i_size, {});
  });
}

CUVIS_STATUS cuvis_cuda_mem_copy_async(CUVIS_CUDA_MEM i_target, uint64_t i_target_offset,
                                       CUVIS_CUDA_MEM i_source, uint64_t i_source_offset,
                                       uint64_t i_size, void* i_stream) {
  return guarded(__func__, [&] {
    copy_between(i_target, i_target_offset, i_source, i_source_offset, i_size, on_stream(i_stream));
  });
}

CUVIS_STATUS cuvis_cuda_mem_fill(CUVIS_CUDA_MEM i_mem, uint64_t i_offset, uint32_t i_value,
                                 int i_element_size, uint64_t i_count) {
  return guarded(__func__,
                 [&] { fill_elements(i_mem, i_offset, i_value, i_element_size, i_count, {}); });
}

CUVIS_STATUS cuvis_cuda_mem_fill_async(CUVIS_CUDA_MEM i_mem, uint64_t i_offset, uint32_t i_value,
                                       int i_element_size, uint64_t i_count, void* i_stream) {
  return guarded(__func__, [&] {
    fill_elements(i_mem, i_offset, i_value, i_element_size, i_count, on_stream(i_stream));
  });
}
