#include "image/texture.hpp"

#include "geometry/geometry.hpp"

namespace cuvis_cuda::impl {
namespace {

CUarray_format texel_format(int32_t format) {
  switch (format) {
    case CUVIS_CUDA_FORMAT_UINT8:
      return CU_AD_FORMAT_UNSIGNED_INT8;
    case CUVIS_CUDA_FORMAT_UINT16:
      return CU_AD_FORMAT_UNSIGNED_INT16;
    case CUVIS_CUDA_FORMAT_UINT32:
      return CU_AD_FORMAT_UNSIGNED_INT32;
    case CUVIS_CUDA_FORMAT_INT16:
      return CU_AD_FORMAT_SIGNED_INT16;
    case CUVIS_CUDA_FORMAT_INT32:
      return CU_AD_FORMAT_SIGNED_INT32;
    case CUVIS_CUDA_FORMAT_FLOAT16:
      return CU_AD_FORMAT_HALF;
    case CUVIS_CUDA_FORMAT_FLOAT32:
      return CU_AD_FORMAT_FLOAT;
    default:
      fail(CUVIS_CUDA_ERROR_ARGUMENT, "a texture cannot hold {}", format_name(format));
  }
}

// Keeps a buffer alive while it is bound to a texture. Kernels can read it after all its handles
// are freed, so unbinding must fence the GPU work as a free does.
class Binding : Immovable {
 public:
  explicit Binding(std::shared_ptr<Buffer> buffer) : buffer_(std::move(buffer)) {}
  ~Binding() { buffer_->fence_contexts(); }

 private:
  std::shared_ptr<Buffer> buffer_;
};

}  // namespace

void bind_texture(const Texture& texture, std::shared_ptr<Buffer> buffer, int32_t format,
                  int channels) {
  if (channels != 1 && channels != 2 && channels != 4) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "a texel has 1, 2 or 4 channels, not {}", channels);
  }
  if (buffer->device().gpu() != &texture.module->gpu()) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "the buffer is on {}, and the module on device {}",
         buffer->device().label(), texture.module->gpu().ordinal());
  }
  const AddressRange memory{buffer->start(), buffer->size()};
  const Module::Texels texels{texel_format(format), channels,
                              element_size(format) * static_cast<uint64_t>(channels)};
  // A module's own global holds a reference to the module, so keeping it would be a reference
  // cycle.
  const bool is_own_global = buffer->storage().traits().part_of == texture.module.get();
  texture.module->bind(texture.reference, memory, texels,
                       is_own_global ? nullptr : std::make_shared<Binding>(std::move(buffer)));
}

}  // namespace cuvis_cuda::impl
