#include <algorithm>
#include <atomic>
#include <cstring>

#include "contexts.hpp"
#include "operand.hpp"
#include "streams.hpp"

namespace simulated {
namespace {

// A pageable upload up to this size is set aside at the call. A larger one waits for its stream.
constexpr size_t kLargestStagedUpload = size_t{64} << 10;

bool is_pageable(const void* memory) {
  require(memory != nullptr && !is_device_address(address_of(memory)));
  return region_at(address_of(memory)) == nullptr;
}

void copy(CUdeviceptr target, CUdeviceptr source, size_t size, CUstream handle) {
  const auto stream = stream_of(handle);
  if (size == 0) return;
  const Operand to(target, size, kReadWrite);
  const Operand from(source, size, kRead);
  if (target != source && std::max(target, source) - std::min(target, source) < size) {
    misuse("the source and the target overlap");
  }
  stream->enqueue([=] { std::memmove(to.bytes(), from.bytes(), size); });
}

void upload(CUdeviceptr target, const void* source, size_t size, CUstream handle) {
  if (size == 0 || !is_pageable(source)) {
    copy(target, address_of(source), size, handle);
    return;
  }
  const auto stream = stream_of(handle);
  const Operand to(target, size, kReadWrite);
  if (size > kLargestStagedUpload) {
    wait_for({stream->enqueue([=] { std::memcpy(to.bytes(), source, size); })});
    return;
  }
  const std::vector staged(static_cast<const char*>(source),
                           static_cast<const char*>(source) + size);
  stream->enqueue([=] { std::memcpy(to.bytes(), staged.data(), size); });
}

void download(void* target, CUdeviceptr source, size_t size, CUstream handle) {
  if (size == 0 || !is_pageable(target)) {
    copy(address_of(target), source, size, handle);
    return;
  }
  const Operand from(source, size, kRead);
  wait_for({stream_of(handle)->enqueue([=] { std::memcpy(target, from.bytes(), size); })});
}

template <class Element>
void fill(CUdeviceptr target, Element value, size_t count, CUstream handle) {
  const auto stream = stream_of(handle);
  if (count == 0) return;
  require(target % sizeof value == 0 && count <= SIZE_MAX / sizeof value);
  const size_t size = count * sizeof value;
  const Operand to(target, size, kReadWrite);
  // A fill is a kernel, so the stream's own device has to reach the memory.
  require(region_at(target)->access(stream->device) == kReadWrite);
  stream->enqueue([=] {
    char* bytes = to.bytes();
    std::memcpy(bytes, &value, sizeof value);
    for (size_t done = sizeof value; done < size; done *= 2) {
      std::memcpy(bytes + done, bytes, std::min(done, size - done));
    }
  });
}

SIMULATE(cuMemcpyHtoDAsync, 3020, kContext, CUdeviceptr target, const void* source, size_t size,
         CUstream stream) {
  upload(target, source, size, stream);
}

SIMULATE(cuMemcpyDtoHAsync, 3020, kContext, void* target, CUdeviceptr source, size_t size,
         CUstream stream) {
  download(target, source, size, stream);
}

SIMULATE(cuMemcpyHtoD, 3020, kContext, CUdeviceptr target, const void* source, size_t size) {
  upload(target, source, size, nullptr);
  wait_for(stream_of(nullptr)->predecessors());
}

SIMULATE(cuMemcpyDtoH, 3020, kContext, void* target, CUdeviceptr source, size_t size) {
  download(target, source, size, nullptr);
  wait_for(stream_of(nullptr)->predecessors());
}

SIMULATE(cuMemcpyDtoDAsync, 3020, kContext, CUdeviceptr target, CUdeviceptr source, size_t size,
         CUstream stream) {
  copy(target, source, size, stream);
}

SIMULATE(cuMemcpyPeerAsync, 4000, kContext, CUdeviceptr target, CUcontext target_context,
         CUdeviceptr source, CUcontext source_context, size_t size, CUstream stream) {
  device_of(target_context);
  device_of(source_context);
  copy(target, source, size, stream);
}

SIMULATE(cuMemsetD8Async, 3020, kContext, CUdeviceptr target, unsigned char value, size_t count,
         CUstream stream) {
  fill(target, value, count, stream);
}

SIMULATE(cuMemsetD16Async, 3020, kContext, CUdeviceptr target, unsigned short value, size_t count,
         CUstream stream) {
  fill(target, value, count, stream);
}

SIMULATE(cuMemsetD32Async, 3020, kContext, CUdeviceptr target, unsigned value, size_t count,
         CUstream stream) {
  fill(target, value, count, stream);
}

SIMULATE(cuStreamWriteValue32, 11070, kContext, CUstream handle, CUdeviceptr target,
         cuuint32_t value, unsigned flags) {
  const auto stream = stream_of(handle);
  require(target % sizeof value == 0 && flags <= CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER);
  const Operand to(target, sizeof value, kReadWrite);
  stream->enqueue([=] { std::atomic_ref(*reinterpret_cast<cuuint32_t*>(to.bytes())) = value; });
}

}  // namespace
}  // namespace simulated
