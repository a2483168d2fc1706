#include "image/image.hpp"

namespace cuvis_cuda::impl {

const ImageDescription& description_of(const Buffer& image) {
  if (image.description() == nullptr) {
    fail(CUVIS_CUDA_ERROR_NOT_FOUND,
         "the buffer has no image description; give it one with cuvis_cuda_image_from_mem");
  }
  return *image.description();
}

std::shared_ptr<Buffer> make_image(Buffer::Parts memory,
                                   std::shared_ptr<const ImageDescription> description) {
  if (description) {
    const Geometry& geometry = description->geometry();
    if (geometry.bytes() != memory.size) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT, "an image of {} takes {} bytes, and the buffer holds {}",
           geometry.summary(), grouped(geometry.bytes()), grouped(memory.size));
    }
    if ((memory.storage->range().start + memory.offset) % element_size(geometry.format) != 0) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT, "the buffer is not aligned to the {} bytes of a {}",
           element_size(geometry.format), format_name(geometry.format));
    }
  }
  memory.description = std::move(description);
  return make_buffer(std::move(memory));
}

std::shared_ptr<Buffer> allocate_image(Device& device, int backend,
                                       std::shared_ptr<const ImageDescription> description) {
  const uint64_t size = description->geometry().bytes();
  return make_image({.storage = allocate_storage(device, size, backend), .size = size},
                    std::move(description));
}

std::shared_ptr<Buffer> allocate_image(Device& device, const Geometry& geometry) {
  return allocate_image(
      device, CUVIS_CUDA_IPC_BACKEND_AUTO,
      std::make_shared<ImageDescription>(geometry, std::vector<double>{}, Metadata{}));
}

}  // namespace cuvis_cuda::impl
