#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <vector>

#include "base/console.hpp"
#include "base/progress.hpp"
#include "commands/commands.hpp"
#include "commands/trial.hpp"
#include "cube/library.hpp"

namespace cli {
namespace {

using console::row;

struct Examination {
  int device = kHostDevice;
  cuvis_cuda::DeviceProperties properties;
  std::vector<Trial> trials;
};

std::optional<std::string> driver_version() {
  int version = 0;
  if (cuvis_cuda_driver_get_version(&version) != status_ok) return std::nullopt;
  return text("{}.{}", version / 1000, version % 1000 / 10);
}

std::vector<int> all_devices() {
  std::vector<int> devices(static_cast<size_t>(cuvis_cuda::device_count()));
  std::iota(devices.begin(), devices.end(), 0);
  devices.push_back(kHostDevice);
  return devices;
}

// In the order in which the library chooses.
std::vector<Backend> backends_of(int device) {
  if (device == kHostDevice) return {Backend::kHost};
  return {Backend::kVmm, Backend::kPool, Backend::kLegacy};
}

std::vector<Examination> examine(const std::vector<int>& devices, Seconds timeout) {
  ProgressBar bar("Trying backends");
  size_t total = 0;
  for (const int device : devices) total += backends_of(device).size();
  size_t done = 0;
  std::vector<Examination> examinations;
  for (const int device : devices) {
    examinations.push_back({device, cuvis_cuda::device_properties(device)});
    for (const Backend backend : backends_of(device)) {
      bar.update(done++, total);
      examinations.back().trials.push_back(try_backend({device, backend}, timeout));
    }
  }
  return examinations;
}

std::vector<std::string> faults_in(const std::vector<Examination>& examinations) {
  std::vector<std::string> faults;
  for (const auto& [device, properties, trials] : examinations) {
    const std::string where = device == kHostDevice ? "the host device" : text("GPU {}", device);
    for (const Trial& trial : trials) {
      if (trial.verdict != Verdict::kFails) continue;
      faults.push_back(text("{} fails on {}", backend_word(trial.backend), where));
    }
    if (std::ranges::count(trials, Verdict::kUnavailable, &Trial::verdict) == std::ssize(trials)) {
      faults.push_back("no backend is available on " + where);
    }
  }
  return faults;
}

const char* verdict_word(Verdict verdict) {
  return std::array{"works", "unavailable", "fails"}.at(static_cast<size_t>(verdict));
}

void add_lines(const Examination& examination, console::Lines& lines) {
  const auto& [device, properties, trials] = examination;
  lines.emplace_back();
  if (device == kHostDevice) {
    lines.push_back(row("host device", "shared main memory"));
  } else {
    lines.push_back(
        row(text("GPU {}", device), text("{}, {}, compute capability {}.{}", properties.name,
                                         readable_size(properties.total_memory),
                                         properties.compute_major, properties.compute_minor)));
    lines.push_back(row("", properties.uuid));
  }
  for (const auto& [backend, verdict, reason] : trials) {
    lines.push_back(row("  " + backend_word(backend),
                        verdict_word(verdict) + (reason.empty() ? "" : ": " + reason)));
  }
}

Json json_of(const Examination& examination) {
  const auto& [device, properties, trials] = examination;
  Json::Members backends;
  for (const auto& [backend, verdict, reason] : trials) {
    backends.emplace_back(backend_word(backend),
                          Json::object({{"verdict", verdict_word(verdict)},
                                        {"reason", reason.empty() ? Json() : Json(reason)}}));
  }
  Json::Members members{{"device", device_json(device)}, {"name", properties.name}};
  if (device != kHostDevice) {
    members.insert(members.end(), {{"uuid", properties.uuid},
                                   {"total_memory", properties.total_memory},
                                   {"compute_capability", text("{}.{}", properties.compute_major,
                                                               properties.compute_minor)}});
  }
  members.emplace_back("backends", Json::object(backends));
  return Json::object(members);
}

void doctor(const Arguments& arguments) {
  const Seconds timeout = arguments.seconds("--timeout").value_or(Seconds(30));
  const auto named = named_device(arguments);
  const auto examinations = examine(named ? std::vector{*named} : all_devices(), timeout);
  const auto faults = faults_in(examinations);
  const auto driver = driver_version();
  const auto no_gpu = cuvis_cuda::device_count() == 0 ? std::optional(why_no_gpu()) : std::nullopt;

  console::Lines lines{row("version", library_version()),
                       row("driver", driver ? "CUDA " + *driver : "none")};
  if (no_gpu) lines.push_back(row("GPU", "none: " + *no_gpu));
  std::vector<Json> devices;
  for (const auto& examination : examinations) {
    add_lines(examination, lines);
    devices.push_back(json_of(examination));
  }
  console::report(Json::object({{"ok", faults.empty()},
                                {"version", library_version()},
                                {"driver", driver},
                                {"no_gpu_reason", no_gpu},
                                {"devices", Json::array(devices)}}),
                  lines);
  if (!faults.empty()) throw Failure("not_available", joined(faults));
}

}  // namespace

Command doctor_command() {
  return {.name = "doctor",
          .summary = "List the driver and devices, and try each backend between two processes",
          .options = {{"--device", "N|host", "Try only this device"},
                      {"--timeout", "SECONDS", "How long a trial's step may take; by default 30"}},
          .examples = R"(It exits with 1 if a backend fails, or if a device has none.
Having no GPU is no failure, unless --device names one.

Examples:
  cuvis-cuda doctor
  cuvis-cuda doctor --device 0 --json)",
          .run = doctor};
}

}  // namespace cli
