#include "cube/device.hpp"

#include <array>

#include "common/json.hpp"

namespace cli {

DeviceAndBackend choose_device(const DeviceArguments& arguments) {
  const auto [device, backend] = arguments;
  if (device) return {*device, backend};
  if (backend == Backend::kHost) return {kHostDevice, backend};
  // A user who names a GPU's backend gets a GPU or an error, never the host device.
  if (backend != Backend::kAuto || cuvis_cuda::device_count() > 0) return {0, backend};
  console::note(format_text("No GPU, so the host device stands in: {}", why_no_gpu()));
  return {kHostDevice, backend};
}

std::string why_no_gpu() {
  try {
    cuvis_cuda::driver_version();
    return "the driver shows this process no GPU";
  } catch (const cuvis_cuda::Error&) {
    return current_failure().what();
  }
}

std::string device_name(int device) {
  return device == kHostDevice ? "host" : format_text("{}", device);
}

std::string backend_name(Backend backend) {
  // In the order of the enumeration.
  return std::array{"auto", "pool", "legacy", "vmm", "host"}.at(static_cast<size_t>(backend));
}

std::string describe_device(int device) {
  if (device == kHostDevice) return "the host device";
  return format_text("GPU {} ({})", device, cuvis_cuda::device_properties(device).name);
}

std::string memory_row(uint64_t bytes, int device, Backend backend) {
  return console::row("memory", format_text("{} on {}, backend {}", format_size(bytes),
                                            describe_device(device), backend_name(backend)));
}

Json device_json(int device) { return device == kHostDevice ? Json("host") : Json(device); }

}  // namespace cli
