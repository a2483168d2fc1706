#include <algorithm>
#include <array>
#include <iostream>

#include "bench.hpp"

namespace {

constexpr std::array kParts{"all", "memory", "channels", "lines", "conversion", "host-channels"};

void measure_memory(bench::Report& report) {
  const test::TemporaryFolder folder;
  const std::string cube = bench::write_cube(folder, 1);
  report.ask_peer("pytorch_memory.py",
                  {folder / "1.raw", std::to_string(bench::kBands), std::to_string(bench::kSide)});
  const test::ScopedContext context;
  bench::measure_loading(report, folder, cube);
  bench::measure_opening(report);
  bench::measure_allocation(report);
  bench::measure_transfers(report);
}

void measure_channels(bench::Report& report, int device) {
  bench::measure_crowd(report, device);
  bench::measure_latency(report, device);
}

void measure_line_channels(bench::Report& report, int device) {
  bench::measure_lines(report, device);
  bench::measure_recording(report, device);
}

void measure(const std::string& part) {
  const int device = part == "host-channels" ? CUVIS_CUDA_DEVICE_HOST : 0;
  cuvis_cuda_device_properties_t properties{.struct_size = sizeof properties};
  bench::check(cuvis_cuda_device_get_properties(device, &properties));
  std::cout << properties.name << ", 410 x 410 x 164 uint16, medians\n\n" << std::flush;
  bench::Report report;
  if (part == "host-channels") {
    measure_channels(report, device);
    measure_line_channels(report, device);
    return;
  }
  if (part == "all" || part == "memory") measure_memory(report);
  const test::ScopedContext context;
  if (part == "all" || part == "channels") measure_channels(report, device);
  if (part == "all" || part == "lines") measure_line_channels(report, device);
  if (part == "all" || part == "conversion") bench::measure_conversion(report);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const std::string command = arguments.empty() ? "all" : arguments[0];
  if (command == "peak-memory") {
    bench::print_peak_memory_of_load(arguments.at(1));
  } else if (command == "exporter") {
    bench::serve_exports();
  } else if (command == "reader") {
    bench::serve_as_reader(std::stoi(arguments.at(1)), arguments.at(2));
  } else if (arguments.size() <= 1 && std::ranges::count(kParts, command) > 0) {
    measure(command);
  } else {
    throw std::runtime_error(
        "name all, memory, channels, lines or conversion to measure GPU 0, or host-channels");
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "cuvis-cuda-bench: " << error.what() << '\n';
  return 1;
}
