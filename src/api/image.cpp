#include "image/image.hpp"

#include "api/handles.hpp"
#include "memory/transfer/transfer.hpp"

using namespace cuvis_cuda::impl;

namespace {

std::shared_ptr<const ImageDescription> read_description(
    const cuvis_cuda_image_description_t* given) {
  return std::make_shared<ImageDescription>(read_sized(given, "i_pDescription"));
}

}  // namespace

CUVIS_STATUS cuvis_cuda_image_create(int i_device,
                                     const cuvis_cuda_image_description_t* i_pDescription,
                                     const void* i_pSource, int i_backend,
                                     CUVIS_CUDA_MEM* o_pImage) {
  return guarded(__func__, [&] {
    auto& result = required(o_pImage, "o_pImage");
    auto image = allocate_image(device_at(i_device), i_backend, read_description(i_pDescription));
    if (i_pSource != nullptr) copy(image->whole(), locate(i_pSource, image->size()));
    result = handles().add(std::move(image));
  });
}

CUVIS_STATUS cuvis_cuda_image_from_mem(CUVIS_CUDA_MEM i_mem,
                                       const cuvis_cuda_image_description_t* i_pDescription,
                                       CUVIS_CUDA_MEM* o_pImage) {
  return guarded(__func__, [&] {
    auto& image = required(o_pImage, "o_pImage");
    image = handles().add(
        make_image(handles().get<Buffer>(i_mem)->parts(), read_description(i_pDescription)));
  });
}

CUVIS_STATUS cuvis_cuda_image_get_description(CUVIS_CUDA_MEM i_image,
                                              cuvis_cuda_image_description_t* o_pDescription) {
  return guarded(__func__, [&] {
    write_sized(o_pDescription, "o_pDescription",
                description_of(*handles().get<Buffer>(i_image)).for_c());
  });
}

CUVIS_STATUS cuvis_cuda_image_get_metadata(CUVIS_CUDA_MEM i_image, const CUVIS_CHAR* i_key,
                                           const CUVIS_CHAR** o_pValue) {
  return guarded(__func__, [&] {
    auto& value = required(o_pValue, "o_pValue");
    const auto image = handles().get<Buffer>(i_image);
    const std::string* found = description_of(*image).find(non_null(i_key, "i_key"));
    if (found == nullptr) fail(CUVIS_CUDA_ERROR_NOT_FOUND, "the image has no key \"{}\"", i_key);
    value = found->c_str();
  });
}
