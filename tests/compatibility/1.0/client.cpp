// client FRAME.hdr DEVICE: loads, shares, converts and streams a cube as a program of 1.0 does.
#include <cuvis_cuda.hpp>
#include <unistd.h>

#include <iostream>

namespace cc = cuvis_cuda;

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  const int device = std::stoi(argv[2]);
  const cc::Export shared(cc::Measurement::load(argv[1], device).image());
  const cc::Buffer cube = cc::open_descriptor(shared.descriptor());

  cc::ConversionOptions options;
  options.bands.wavelengths = {640, 460};
  options.layout = cc::Layout::kBsq;
  const cc::Conversion conversion(device, cube.description(), options);

  const std::string name = "client-" + std::to_string(getpid());
  const cc::Publisher publisher(name, device, conversion.description());
  const cc::Subscriber subscriber(name);
  cc::Buffer slot = publisher.acquire();
  conversion.run_into(cube, slot);
  publisher.publish(slot);
  const cc::Buffer frame = subscriber.receive(std::chrono::seconds(30));
  const bool is_right = cc::frame_info(frame).sequence == 1 &&
                        cc::download<uint16_t>(frame) == std::vector<uint16_t>{3, 600, 1, 400};
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
