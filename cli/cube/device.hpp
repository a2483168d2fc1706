#pragma once

#include <optional>
#include <string>

#include "common/console.hpp"
#include "cuvis_cuda/device.hpp"

// Choosing a device and a backend, and naming them in the output.
namespace cli {

using cuvis_cuda::Backend;
using cuvis_cuda::kHostDevice;

// The --device and --backend options.
struct DeviceArguments {
  std::optional<int> device;
  Backend backend = Backend::kAuto;
};

// The device on which a cube is allocated, and the backend that allocates it.
struct DeviceAndBackend {
  int device = kHostDevice;
  Backend backend = Backend::kAuto;
};

// Without --device, chooses GPU 0. If there is no GPU, prints why and chooses the host device.
DeviceAndBackend choose_device(const DeviceArguments& arguments);
std::string why_no_gpu();

// The names that --device and --backend take.
std::string device_name(int device);
std::string backend_name(Backend backend);

// "GPU 0 (NVIDIA H200)".
std::string describe_device(int device);
// The output's row "memory  55.1 MB on GPU 0 (NVIDIA H200), backend vmm".
std::string memory_row(uint64_t bytes, int device, Backend backend);
// A GPU's number, or "host".
Json device_json(int device);

}  // namespace cli
