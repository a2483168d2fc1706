#pragma once

#include <string>

#include "cube/device.hpp"
#include "cuvis_cuda/measurement.hpp"

// Loading, saving and checksumming whole cubes.
namespace cli {

using cuvis_cuda::Buffer;

// Returns the description that loading the file would give. Reads only the header, and prints its
// warnings.
cuvis_cuda::Description describe_file(const std::string& path);

// Each of these shows a progress bar, and throws if the user interrupts it.
Buffer load_cube(const std::string& path, DeviceAndBackend location, const std::string& axes = {});
void save_cube(const Buffer& cube, const std::string& path);
// The SHA-256 of the bytes in memory order.
std::string checksum(const Buffer& buffer);

}  // namespace cli
