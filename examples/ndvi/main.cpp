// Runs a kernel on a cube that another process shares, such as example-producer, and saves the
// normalised difference vegetation index of each pixel.
//
//   example-ndvi example-ndvi.ptx cube.descriptor ndvi.hdr
#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "cuvis_cuda.hpp"

namespace cc = cuvis_cuda;

namespace {

constexpr int kRedNanometres = 670;
constexpr int kInfraredNanometres = 800;
constexpr int kToleranceNanometres = 50;
constexpr uint32_t kBlock = 256;

cc::Buffer open_cube(const std::string& path) {
  cc::Descriptor descriptor{};
  if (!std::ifstream(path, std::ios::binary)
           .read(reinterpret_cast<char*>(&descriptor), sizeof descriptor)) {
    throw std::runtime_error("cannot read a descriptor from " + path);
  }
  cc::OpenOptions options;
  options.read_only = true;
  return cc::open_descriptor(descriptor, options);
}

uint64_t channel_near(const std::vector<double>& wavelengths, int nanometres) {
  const auto distance = [&](double wavelength) { return std::abs(wavelength - nanometres); };
  const auto nearest =
      std::min_element(wavelengths.begin(), wavelengths.end(),
                       [&](double a, double b) { return distance(a) < distance(b); });
  if (nearest == wavelengths.end() || distance(*nearest) > kToleranceNanometres) {
    throw std::runtime_error("the cube has no band near " + std::to_string(nanometres) + " nm");
  }
  return static_cast<uint64_t>(nearest - wavelengths.begin());
}

cc::Buffer ndvi_of(const cc::Buffer& cube, const std::string& ptx_path) {
  const cc::Description description = cube.description();
  const cc::Geometry& geometry = description.geometry;
  const uint64_t red = channel_near(description.wavelengths, kRedNanometres);
  const uint64_t infrared = channel_near(description.wavelengths, kInfraredNanometres);
  if (geometry.layout != cc::Layout::kBip) {
    throw std::runtime_error("the cube is not interleaved by pixel");
  }
  if (cube.device() == cc::kHostDevice) {
    throw std::runtime_error("the cube is on the host device, and the NDVI kernel needs a GPU");
  }

  const cc::Function kernel =
      cc::Module::load_file(cube.device(), ptx_path)
          .function(std::string("ndvi_") + cc::format_name(geometry.format));
  cc::Buffer index = cc::allocate_image(
      cube.device(), {{geometry.width, geometry.height, 1, cc::Format::kFloat32}});
  const uint64_t pixels = geometry.width * geometry.height;
  const auto blocks = static_cast<uint32_t>((pixels + kBlock - 1) / kBlock);
  kernel.launch({{blocks}, {kBlock}}, cube, pixels, geometry.channels, red, infrared, index);
  cc::synchronize(cube.device());

  std::cout << "NDVI from the bands at " << description.wavelengths[red] << " and "
            << description.wavelengths[infrared] << " nm\n";
  return index;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: " << argv[0] << " PTX_FILE DESCRIPTOR_FILE OUTPUT.hdr\n";
    return 2;
  }
  try {
    const auto result = cc::Measurement::create();
    result.put("cube", ndvi_of(open_cube(argv[2]), argv[1]));
    result.save(argv[3]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
