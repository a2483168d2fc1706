#include "image/image.hpp"

#include "api/handles.hpp"
#include "convert/preview.hpp"
#include "image/selection.hpp"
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
    if (i_pSource != nullptr) copy(image->whole(), region_of(i_pSource, image->size()));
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

CUVIS_STATUS cuvis_cuda_image_preview(CUVIS_CUDA_MEM i_image, uint64_t i_maxSide,
                                      uint64_t i_maxPixels, uint64_t* o_pBands,
                                      CUVIS_CUDA_MEM* o_pPreview) {
  return guarded(__func__, [&] {
    auto& result = required(o_pPreview, "o_pPreview");
    auto [image, bands] = preview_of(*handles().get<Buffer>(i_image), i_maxSide, i_maxPixels);
    result = handles().add(std::move(image));
    if (o_pBands != nullptr) std::ranges::copy(bands, o_pBands);
  });
}

CUVIS_STATUS cuvis_cuda_format_get_name(int i_format, const CUVIS_CHAR** o_pName) {
  return guarded(__func__, [&] { required(o_pName, "o_pName") = format_name(i_format); });
}

CUVIS_STATUS cuvis_cuda_layout_get_name(int i_layout, const CUVIS_CHAR** o_pName) {
  return guarded(__func__, [&] { required(o_pName, "o_pName") = layout_name(i_layout); });
}

CUVIS_STATUS cuvis_cuda_description_get_sizes(const cuvis_cuda_image_description_t* i_pDescription,
                                              cuvis_cuda_sizes_t* o_pSizes) {
  return guarded(__func__, [&] {
    const Geometry geometry = checked_geometry_of(read_sized(i_pDescription, "i_pDescription"));
    const auto [line, pixel, band] = geometry.strides();
    write_sized(o_pSizes, "o_pSizes",
                {.element = element_size(geometry.format),
                 .total = geometry.bytes(),
                 .line_stride = line,
                 .pixel_stride = pixel,
                 .band_stride = band});
  });
}

CUVIS_STATUS cuvis_cuda_bands_resolve(const cuvis_cuda_image_description_t* i_pDescription,
                                      const cuvis_cuda_bands_t* i_pBands, uint64_t* o_pIndices,
                                      uint64_t i_capacity, uint64_t* o_pCount) {
  return guarded(__func__, [&] {
    auto& count = required(o_pCount, "o_pCount");
    if (i_capacity > 0) non_null(o_pIndices, "o_pIndices");
    const Selection chosen(*read_description(i_pDescription), {},
                           read_options(i_pBands, "i_pBands"));
    count = chosen.bands.size();
    std::copy_n(chosen.bands.begin(), std::min(count, i_capacity), o_pIndices);
  });
}
