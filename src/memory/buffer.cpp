#include "memory/buffer.hpp"

namespace cuvis_cuda::impl {
namespace {

constinit std::atomic<uint64_t> buffers_made = 0;

}  // namespace

Buffer::Buffer(Parts parts) : parts_(std::move(parts)), serial_(++buffers_made) {}

Region Buffer::readable(uint64_t offset, uint64_t size) const {
  if (!fits(offset, size, parts_.size)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "{} bytes at offset {} pass the end of a buffer of {} bytes",
         grouped(size), grouped(offset), grouped(parts_.size));
  }
  return {&device(), start() + offset, size, storage().traits().pinned};
}

Region Buffer::writable(uint64_t offset, uint64_t size) const {
  if (parts_.read_only) {
    fail(CUVIS_CUDA_ERROR_PERMISSION,
         "the buffer is read-only, as a frame is by default and an import on request; write to a "
         "copy");
  }
  return readable(offset, size);
}

std::shared_ptr<Buffer> Buffer::slice(uint64_t offset, uint64_t size) const {
  if (readable(offset, size).size == 0) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "the size is 0, and a slice holds at least 1 byte");
  }
  return make_buffer({parts_.storage, parts_.offset + offset, size, parts_.read_only});
}

bool Buffer::overlaps(const Buffer& other) const {
  const auto meet = [&](uint64_t own, uint64_t others) {
    return own < others + other.size() && others < own + size();
  };
  return meet(start(), other.start()) ||
         (storage().is_same_memory(other.storage()) && meet(parts_.offset, other.parts_.offset));
}

std::shared_ptr<Buffer> make_buffer(Buffer::Parts parts) {
  return std::make_shared<Buffer>(std::move(parts));
}

std::shared_ptr<Buffer> allocate_buffer(Device& device, uint64_t size, int backend) {
  return make_buffer({.storage = allocate_storage(device, size, backend), .size = size});
}

}  // namespace cuvis_cuda::impl
