#include <algorithm>
#include <array>
#include <numeric>

#include "commands/commands.hpp"
#include "commands/trial.hpp"
#include "common/json.hpp"
#include "common/progress.hpp"
#include "cube/library.hpp"

namespace cli {
namespace {

// A device's properties, and the results of trying its backends.
struct DeviceReport {
  int device = kHostDevice;
  cuvis_cuda::DeviceProperties properties;
  std::vector<Trial> trials;
};

std::optional<std::string> driver_version() {
  int version = 0;
  if (cuvis_cuda_driver_get_version(&version) != status_ok) return std::nullopt;
  return format_text("{}.{}", version / 1000, version % 1000 / 10);
}

std::vector<int> all_devices() {
  std::vector<int> devices(static_cast<size_t>(cuvis_cuda::device_count()));
  std::iota(devices.begin(), devices.end(), 0);
  devices.push_back(kHostDevice);
  return devices;
}

// In the order in which Backend::kAuto tries them.
std::vector<Backend> backends_of(int device) {
  if (device == kHostDevice) return {Backend::kHost};
  return {Backend::kVmm, Backend::kPool, Backend::kLegacy};
}

std::vector<DeviceReport> try_all_backends(const std::vector<int>& devices, Seconds timeout) {
  ProgressBar bar("Trying backends");
  size_t total = 0;
  for (const int device : devices) total += backends_of(device).size();
  size_t done = 0;
  std::vector<DeviceReport> reports;
  for (const int device : devices) {
    reports.push_back({device, cuvis_cuda::device_properties(device)});
    for (const Backend backend : backends_of(device)) {
      bar.update(done++, total);
      reports.back().trials.push_back(try_backend({device, backend}, timeout));
    }
  }
  return reports;
}

std::vector<std::string> find_faults(const std::vector<DeviceReport>& reports) {
  std::vector<std::string> faults;
  for (const auto& [device, properties, trials] : reports) {
    const std::string where =
        device == kHostDevice ? "the host device" : format_text("GPU {}", device);
    for (const Trial& trial : trials) {
      if (trial.verdict != Verdict::kFails) continue;
      faults.push_back(format_text("{} fails on {}", backend_name(trial.backend), where));
    }
    if (std::ranges::count(trials, Verdict::kUnavailable, &Trial::verdict) == std::ssize(trials)) {
      faults.push_back("no backend is available on " + where);
    }
  }
  return faults;
}

const char* verdict_name(Verdict verdict) {
  return std::array{"works", "unavailable", "fails"}.at(static_cast<size_t>(verdict));
}

void add_lines(const DeviceReport& report, console::Lines& lines) {
  const auto& [device, properties, trials] = report;
  lines.emplace_back();
  if (device == kHostDevice) {
    lines.push_back(row("host device", "shared main memory"));
  } else {
    lines.push_back(row(format_text("GPU {}", device),
                        format_text("{}, {}, compute capability {}.{}", properties.name,
                                    format_size(properties.total_memory), properties.compute_major,
                                    properties.compute_minor)));
    lines.push_back(row("", properties.uuid));
  }
  for (const auto& [backend, verdict, reason] : trials) {
    lines.push_back(row("  " + backend_name(backend),
                        verdict_name(verdict) + (reason.empty() ? "" : ": " + reason)));
  }
}

Json report_json(const DeviceReport& report) {
  const auto& [device, properties, trials] = report;
  Json json{{"device", device_json(device)}, {"name", properties.name}};
  if (device != kHostDevice) {
    json["uuid"] = properties.uuid;
    json["total_memory"] = properties.total_memory;
    json["compute_capability"] =
        format_text("{}.{}", properties.compute_major, properties.compute_minor);
  }
  for (const auto& [backend, verdict, reason] : trials) {
    json["backends"][backend_name(backend)] = {{"verdict", verdict_name(verdict)},
                                               {"reason", reason.empty() ? Json() : Json(reason)}};
  }
  return json;
}

}  // namespace

void run_doctor(const DoctorArguments& arguments) {
  const auto [named, timeout] = arguments;
  const auto reports = try_all_backends(named ? std::vector{*named} : all_devices(), timeout);
  const auto faults = find_faults(reports);
  const auto driver = driver_version();
  const auto no_gpu = cuvis_cuda::device_count() == 0 ? std::optional(why_no_gpu()) : std::nullopt;

  console::Lines lines{row("version", library_version()),
                       row("driver", driver ? "CUDA " + *driver : "none")};
  if (no_gpu) lines.push_back(row("GPU", "none: " + *no_gpu));
  std::vector<Json> devices;
  for (const auto& report : reports) {
    add_lines(report, lines);
    devices.push_back(report_json(report));
  }
  console::report({{"ok", faults.empty()},
                   {"version", library_version()},
                   {"driver", driver},
                   {"no_gpu_reason", no_gpu},
                   {"devices", devices}},
                  lines);
  if (!faults.empty()) throw Failure("not_available", join_with_commas(faults));
}

}  // namespace cli
