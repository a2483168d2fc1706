#include <iostream>
#include <sstream>

#include "bench.hpp"
#include "support/process.hpp"

namespace {

std::map<std::string, double> measure_pytorch(const std::string& data_file) {
  const auto outcome = test::run({"python3", test::built("bench/pytorch_peer.py"), data_file,
                                  std::to_string(bench::kBands), std::to_string(bench::kSide)});
  if (outcome.status != 0) std::cout << "PyTorch is not measured: " << outcome.err << '\n';
  std::map<std::string, double> figures;
  std::istringstream lines(outcome.out);
  for (std::string key; lines >> key;) lines >> figures[key];
  return figures;
}

void measure_all() {
  cuvis_cuda_device_properties_t gpu{.struct_size = sizeof gpu};
  bench::check(cuvis_cuda_device_get_properties(0, &gpu));
  std::cout << gpu.name << ", 410 x 410 x 164 uint16, medians\n\n";

  const test::TemporaryFolder folder;
  const std::string cube = bench::write_cube(folder, 1);
  bench::Report report(measure_pytorch(folder / "1.raw"));
  const test::ScopedContext context;
  bench::measure_loading(report, folder, cube);
  bench::measure_opening(report);
  bench::measure_allocation(report);
  bench::measure_transfers(report);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.empty()) {
    measure_all();
  } else if (arguments.size() == 2 && arguments[0] == "peak-memory") {
    bench::print_peak_memory_of_load(arguments[1]);
  } else if (arguments.size() == 1 && arguments[0] == "exporter") {
    bench::serve_exports();
  } else {
    throw std::runtime_error("it takes no arguments, and measures GPU 0");
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "cuvis-cuda-bench: " << error.what() << '\n';
  return 1;
}
