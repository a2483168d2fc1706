#include "conversion/rehearsal.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "common/failure.hpp"
#include "cuvis_cuda/memory.hpp"
#include "cuvis_cuda/transfer.hpp"

namespace cli {
namespace {

Description as_one_pixel(Description image) {
  image.geometry.width = image.geometry.height = 1;
  return image;
}

cuvis_cuda::Buffer pixel_of(const Description& image, uint8_t every_byte = 0) {
  auto pixel = cuvis_cuda::allocate_image(cuvis_cuda::kHostDevice, as_one_pixel(image));
  const std::vector<uint8_t> bytes(pixel.size(), every_byte);
  cuvis_cuda::upload(pixel.slice(0, bytes.size()), bytes.data(), bytes.size());
  return pixel;
}

Description spectrum_like(const Description& image, std::vector<double> wavelengths) {
  return {{1, 1, image.geometry.channels, cuvis_cuda::Format::kUint8}, std::move(wavelengths)};
}

}  // namespace

Rehearsal::Rehearsal(const Description& scene, cuvis_cuda::ConversionOptions options, bool has_dark,
                     bool has_white) {
  const auto dark = pixel_of(spectrum_like(scene, {}), 0);
  const auto white = pixel_of(spectrum_like(scene, {}), 1);
  if (has_dark) options.dark = &dark;
  if (has_white) options.white = &white;
  conversion_ = cuvis_cuda::Conversion(cuvis_cuda::kHostDevice, as_one_pixel(scene), options);
}

Description Rehearsal::result_for(const Description& scene) const {
  return conversion_.run(pixel_of(scene)).description();
}

void Rehearsal::require_fits(const Description& scene, const Description& frame) const {
  // The frame may be a crop, whose place is not this pixel's.
  Description unplaced = frame;
  std::erase_if(unplaced.metadata, [](const auto& entry) {
    return entry.first == "map info" || entry.first == "geo points" || entry.first == "rpc info";
  });
  conversion_.run_into(pixel_of(scene), pixel_of(unplaced));
}

void require_same_wavelengths(const std::string& path, const Description& image,
                              const std::string& model_path, const Description& model) {
  const std::vector<double>& own = image.wavelengths;
  const std::vector<double>& wanted = model.wavelengths;
  if (own == wanted) return;
  try {
    Rehearsal(spectrum_like(model, wanted), {}, false, false).result_for(spectrum_like(image, own));
  } catch (const cuvis_cuda::Error& error) {
    if (error.kind() != cuvis_cuda::ErrorKind::kArgument) throw;
    double distance = 0;
    for (size_t band = 0; band < own.size(); ++band) {
      distance = std::max(distance, std::abs(own[band] - wanted[band]));
    }
    throw Failure("mismatch",
                  format_text("{} has other wavelengths ({:g} to {:g} nm) than {} ({:g} to "
                              "{:g} nm); their bands lie up to {:g} nm apart",
                              path, own.front(), own.back(), model_path, wanted.front(),
                              wanted.back(), distance));
  }
}

}  // namespace cli
