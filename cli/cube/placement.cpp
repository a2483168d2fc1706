#include "cube/placement.hpp"

#include <array>
#include <charconv>
#include <string_view>

#include "base/console.hpp"

namespace cli {
namespace {

// In the order of their values.
constexpr std::array<std::string_view, 5> kBackends{"auto", "pool", "legacy", "vmm", "host"};

Backend named_backend(const Arguments& arguments) {
  const std::string given = arguments.optional("--backend").value_or("auto");
  for (size_t value = 0; value < kBackends.size(); ++value) {
    if (is_word(given, kBackends[value])) return static_cast<Backend>(value);
  }
  throw Failure("usage", text("--backend takes auto, vmm, pool, legacy or host, not {}", given));
}

}  // namespace

Option device_option() {
  return {"--device", "N|host", "The GPU's number, or host; by default 0, or host without a GPU"};
}

Option backend_option() {
  return {"--backend", "NAME", "auto (default), vmm, pool, legacy or host"};
}

std::optional<int> named_device(const Arguments& arguments) {
  const auto given = arguments.optional("--device");
  if (!given) return std::nullopt;
  if (is_word(*given, "host")) return kHostDevice;
  int number = -1;
  const char* end = given->data() + given->size();
  if (std::from_chars(given->data(), end, number).ptr != end || number < 0) {
    throw Failure("usage", text("--device takes a GPU's number or host, not {}", *given));
  }
  return number;
}

Placement choose_placement(const Arguments& arguments) {
  const Backend backend = named_backend(arguments);
  if (const auto device = named_device(arguments)) return {*device, backend};
  if (backend == Backend::kHost) return {kHostDevice, backend};
  // Who names a GPU's backend wants a GPU, or the reason why there is none.
  if (backend != Backend::kAuto || cuvis_cuda::device_count() > 0) return {0, backend};
  console::note(text("No GPU, so the host device stands in: {}", why_no_gpu()));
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

std::string device_word(int device) { return device == kHostDevice ? "host" : text("{}", device); }

std::string backend_word(Backend backend) {
  return std::string(kBackends.at(static_cast<size_t>(backend)));
}

std::string device_title(int device) {
  if (device == kHostDevice) return "the host device";
  return text("GPU {} ({})", device, cuvis_cuda::device_properties(device).name);
}

Json device_json(int device) { return device == kHostDevice ? Json("host") : Json(device); }

}  // namespace cli
