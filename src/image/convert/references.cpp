#include "image/convert/references.hpp"

#include <algorithm>

#include "image/convert/elements.hpp"
#include "image/image.hpp"
#include "memory/transfer.hpp"

namespace cuvis_cuda::impl {
namespace {

class Reference {
 public:
  Reference(std::shared_ptr<Buffer> image, std::string_view name, const Geometry& scene,
            bool always_averages)
      : image_(std::move(image)), scene_(scene) {
    if (!image_) return;
    if (image_->description() == nullptr) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT,
           "the {} reference is a plain buffer; describe it with cuvis_cuda_image_from_mem", name);
    }
    geometry_ = image_->description()->geometry();
    if (geometry_.channels != scene.channels ||
        (geometry_.width != scene.width && geometry_.width != 1)) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT,
           "the {} reference is {}, and the scene {}; a reference has the scene's {} bands, and is "
           "{} pixels wide or 1",
           name, geometry_.summary(), scene.summary(), scene.channels, scene.width);
    }
    const bool is_full_size = geometry_.width == scene.width && geometry_.height == scene.height;
    is_averaged_ = geometry_.height > 1 && (always_averages || !is_full_size);
  }

  bool fits_uint16() const {
    return !image_ || (!is_averaged_ && (geometry_.format == CUVIS_CUDA_FORMAT_UINT16 ||
                                         geometry_.format == CUVIS_CUDA_FORMAT_UINT8));
  }

  std::shared_ptr<Buffer> laid_out(Device& device, Selection selection, Geometry target) const {
    if (!image_) return nullptr;
    const auto source =
        is_averaged_ || geometry_.width != scene_.width ? mean_line(device) : copy_on(device);
    const Geometry& geometry = source->description()->geometry();
    if (geometry.height == 1) selection.crop.y = 0, target.height = 1;
    auto result = allocate_image(device, CUVIS_CUDA_IPC_BACKEND_AUTO, describe(target));
    convert_now(*source, selection, *result);
    return result;
  }

 private:
  static std::shared_ptr<const ImageDescription> describe(const Geometry& geometry) {
    return std::make_shared<ImageDescription>(geometry, std::vector<double>{}, Metadata{});
  }

  std::shared_ptr<Buffer> copy_on(Device& device) const {
    if (&image_->device() == &device) return image_;
    auto result = allocate_image(device, CUVIS_CUDA_IPC_BACKEND_AUTO, describe(geometry_));
    copy(result->whole(), image_->whole());
    return result;
  }

  // In float64, and as wide as the scene.
  std::shared_ptr<Buffer> mean_line(Device& device) const {
    const auto on_host = copy_on(device_at(CUVIS_CUDA_DEVICE_HOST));
    await_default_stream(on_host->whole());
    const Plane plane = plane_of(geometry_, on_host->start());
    const uint64_t bands = geometry_.channels;
    std::vector<double> line(geometry_.width * bands);
    with_element_of(geometry_.format, [&]<class Element>(Element) {
      for (uint64_t y = 0; y < geometry_.height; ++y) {
        for (uint64_t x = 0; x < geometry_.width; ++x) {
          for (uint64_t band = 0; band < bands; ++band) {
            line[x * bands + band] += to_real<double>(read_as<Element>(
                pointer_to(plane.start + y * plane.line + x * plane.pixel + band * plane.band)));
          }
        }
      }
    });
    for (double& sum : line) sum /= static_cast<double>(geometry_.height);
    auto result = allocate_image(device, CUVIS_CUDA_IPC_BACKEND_AUTO,
                                 describe({scene_.width, 1, bands, CUVIS_CUDA_FORMAT_FLOAT64}));
    line.reserve(scene_.width * bands);
    while (line.size() < scene_.width * bands) line.push_back(line[line.size() - bands]);
    copy(result->whole(), host_region(line.data(), result->size()));
    return result;
  }

  std::shared_ptr<Buffer> image_;
  Geometry scene_;
  Geometry geometry_;
  bool is_averaged_ = false;
};

}  // namespace

// References are most of what a calibration reads, so they stay 16 bits wide where that is exact.
void prepare_references(const GivenReferences& given, Device& device, const Geometry& scene,
                        const Selection& selection, const Geometry& target,
                        Arithmetic& arithmetic) {
  const Reference dark(given.dark, "dark", scene, given.always_averages);
  const Reference white(given.white, "white", scene, given.always_averages);
  Geometry geometry = target;
  geometry.format = dark.fits_uint16() && white.fits_uint16() ? CUVIS_CUDA_FORMAT_UINT16
                                                              : CUVIS_CUDA_FORMAT_FLOAT32;
  if (needs_wide_arithmetic(scene.format, target.format))
    geometry.format = CUVIS_CUDA_FORMAT_FLOAT64;
  arithmetic.dark = dark.laid_out(device, selection, geometry);
  arithmetic.white = white.laid_out(device, selection, geometry);
}

}  // namespace cuvis_cuda::impl
