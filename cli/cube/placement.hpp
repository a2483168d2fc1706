#pragma once

#include <optional>
#include <string>

#include "base/json.hpp"
#include "command.hpp"
#include "cuvis_cuda/device.hpp"

// Where a cube lies: its device and backend, as the user names and reads them.
namespace cli {

using cuvis_cuda::Backend;
using cuvis_cuda::kHostDevice;

struct Placement {
  int device = kHostDevice;
  Backend backend = Backend::kAuto;
};

Option device_option();
Option backend_option();

std::optional<int> named_device(const Arguments& arguments);
// Without --device it is GPU 0, or with a note the host device if there is no GPU.
Placement choose_placement(const Arguments& arguments);
std::string why_no_gpu();

// As --device and --backend take them.
std::string device_word(int device);
std::string backend_word(Backend backend);

// "GPU 0 (NVIDIA H200)".
std::string device_title(int device);
// A GPU's number, or "host".
Json device_json(int device);

}  // namespace cli
