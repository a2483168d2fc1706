#include "demo/scene.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <vector>

#include "common/progress.hpp"
#include "common/sha256.hpp"
#include "cube/contents.hpp"
#include "cuvis_cuda/memory.hpp"
#include "cuvis_cuda/view.hpp"
#include "demo/landscape.hpp"

namespace cli {
namespace {

constexpr size_t kBands = 164;
constexpr double kFullReflectance = 10000;
constexpr uint32_t kNoiseCounts = 64;

using Spectrum = std::array<double, kBands>;
using Spectra = std::array<Spectrum, kMaterialCount>;

double wavelength_of(size_t band) { return 350 + 4 * static_cast<double>(band); }

cuvis_cuda::Description scene_description() {
  cuvis_cuda::Description description{
      .geometry = {kLandscapeSize, kLandscapeSize, kBands, cuvis_cuda::Format::kUint16,
                   cuvis_cuda::Layout::kBsq},
      .metadata = {{"description", "{A generated landscape, not a measurement}"},
                   {"reflectance scale factor", format_text("{}", kFullReflectance)}}};
  for (size_t band = 0; band < kBands; ++band) {
    description.wavelengths.push_back(wavelength_of(band));
  }
  return description;
}

Spectra material_spectra() {
  Spectra spectra{};
  for (size_t material = 0; material < kMaterialCount; ++material) {
    for (size_t band = 0; band < kBands; ++band) {
      spectra[material][band] = reflectance(static_cast<Material>(material), wavelength_of(band));
    }
  }
  return spectra;
}

Spectrum spectrum_of(const Mixture& pixel, const Spectra& materials) {
  Spectrum sum{};
  for (size_t material = 0; material < kMaterialCount; ++material) {
    const double weight = pixel.weights[material];
    if (weight <= 0) continue;
    for (size_t band = 0; band < kBands; ++band) sum[band] += weight * materials[material][band];
  }
  if (pixel.rainbow_strength <= 0) return sum;
  for (size_t band = 0; band < kBands; ++band) {
    const double detuning = (wavelength_of(band) - pixel.rainbow_nanometres) / 55;
    sum[band] += pixel.rainbow_strength * std::exp(-detuning * detuning);
  }
  return sum;
}

// Returns the checksum of the pixels in BIP order.
std::string paint_scene(const cuvis_cuda::View<uint16_t>& cube) {
  ProgressBar bar("Generating");
  const Spectra materials = material_spectra();
  std::minstd_rand noise;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same scene in every run
  Sha256 sha256;
  std::vector<std::array<uint16_t, kBands>> line(cube.width());
  for (uint64_t y = 0; y < cube.height(); ++y) {
    bar.update(y, cube.height());
    for (uint64_t x = 0; x < cube.width(); ++x) {
      const Mixture pixel = landscape_at(static_cast<double>(x), static_cast<double>(y));
      std::ranges::transform(spectrum_of(pixel, materials), line[x].begin(), [&](double light) {
        return static_cast<uint16_t>(static_cast<uint32_t>(light * kFullReflectance) +
                                     noise() % kNoiseCounts);
      });
    }
    sha256.add(std::as_bytes(std::span(line)));
    for (size_t band = 0; band < kBands; ++band) {
      std::ranges::transform(line, &cube.at(0, y, band),
                             [band](const auto& pixel) { return pixel[band]; });
    }
  }
  return sha256.finish();
}

}  // namespace

std::string write_scene(const std::string& header_path) {
  const Buffer cube = cuvis_cuda::allocate_image(kHostDevice, scene_description());
  std::string digest = paint_scene(cuvis_cuda::View<uint16_t>(cube));
  save_cube(cube, header_path);
  return digest;
}

}  // namespace cli
